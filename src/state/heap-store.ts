import { emptyArray, filled } from '../core/arrays.js';
import type { Key } from '../core/keys.js';
import { MinHeap } from '../core/min-heap.js';
import { encode, fromBytes, toBytes } from '../mailbox/columns.js';
import { KeyIndex } from './key-index.js';
import type { KeyedStore, Slot, StateDelta } from './keyed-store.js';

/** Deltas are replaced by a full copy once they hold twice the live entries, and this many more. */
const COMPACTION_SLACK = 256;

class HeapSlot<V> implements Slot<V> {
  readonly keys: readonly Key[];
  readonly values: V[] = emptyArray();
  /** How many of its entries a commit holds. All after those are new, and so count as changed. */
  savedSize = 0;
  private readonly index: KeyIndex;
  private edited: number[] = [];
  private readonly isEdited: boolean[] = emptyArray();

  constructor(
    readonly number: number,
    private readonly width: number,
    private readonly changedSlots: Set<HeapSlot<V>>,
    expectedKeys: number,
  ) {
    this.index = new KeyIndex(expectedKeys);
    this.keys = this.index.keys;
  }

  edit(key: Key): number {
    const entry = this.index.find(key);
    if (entry >= 0 && entry < this.savedSize && !this.isEdited[entry]) {
      this.isEdited[entry] = true;
      if (this.edited.push(entry) === 1) this.changedSlots.add(this);
    }
    return entry;
  }

  add(key: Key, values: readonly V[]): void {
    if (this.keys.length === this.savedSize) this.changedSlots.add(this);
    this.index.add(detach(key));
    for (let i = 0; i < this.width; i++) this.values.push(values[i]);
  }

  changed(): Int32Array {
    const { edited, savedSize } = this;
    const entries = new Int32Array(edited.length + this.keys.length - savedSize);
    entries.set(edited);
    for (let i = edited.length; i < entries.length; i++) entries[i] = savedSize + i - edited.length;
    return entries;
  }

  markSaved(): void {
    for (const entry of this.edited) this.isEdited[entry] = false;
    this.edited = [];
    for (; this.savedSize < this.keys.length; this.savedSize++) this.isEdited.push(false);
  }
}

/** Keyed state as ordinary values on the thread's heap. */
export class HeapStore<V> implements KeyedStore<V> {
  private readonly slots = new Map<number, HeapSlot<V>>();
  private readonly order = new MinHeap<number>((a, b) => a < b);
  private readonly changedSlots = new Set<HeapSlot<V>>();
  private first = Infinity;
  private recent: HeapSlot<V> | undefined;
  private removedSlots: number[] = [];
  /** One window is often as large as the last. */
  private expectedKeys = 0;
  private savedEntries = 0;
  private entriesInLog = 0;

  /** `log` holds the deltas to start from, and `width` is how many values each entry has. */
  constructor(
    log: readonly Uint8Array[],
    private readonly width: number,
  ) {
    for (const bytes of log) this.replay(bytes);
    this.markSaved();
  }

  slot(number: number): Slot<V> {
    if (this.recent?.number !== number) this.recent = this.slots.get(number) ?? this.open(number);
    return this.recent;
  }

  firstSlot(): number {
    return this.first;
  }

  takeFirstSlot(): Slot<V> {
    const slot = this.slots.get(this.order.pop() as number) as HeapSlot<V>;
    this.first = this.order.peek() ?? Infinity;
    this.slots.delete(slot.number);
    this.changedSlots.delete(slot);
    this.recent = undefined;
    this.expectedKeys = slot.keys.length;
    this.savedEntries -= slot.savedSize;
    if (slot.savedSize > 0) this.removedSlots.push(slot.number);
    return slot;
  }

  /** Ends an epoch. Gives `undefined` if nothing has changed. */
  save(): StateDelta | undefined {
    if (this.changedSlots.size === 0 && this.removedSlots.length === 0) return undefined;
    const full = this.entriesInLog > 2 * this.savedEntries + COMPACTION_SLACK;
    const slots = [...(full ? this.slots.values() : this.changedSlots)];
    const entries = slots.map((slot) => (full ? Int32Array.from(slot.keys.keys()) : slot.changed()));
    const columns = [
      full ? [] : this.removedSlots,
      slots.map((slot) => slot.number),
      entries.map((each) => each.length),
      gather(
        slots.map((slot) => slot.keys),
        entries,
        1,
        0,
      ),
      ...Array.from({ length: this.width }, (_, i) =>
        gather(
          slots.map((slot) => slot.values),
          entries,
          this.width,
          i,
        ),
      ),
    ];
    const bytes = toBytes(columns.map(encode));
    this.entriesInLog = (full ? 0 : this.entriesInLog) + columns[3].length + 1;
    this.markSaved();
    return { full, bytes };
  }

  private replay(bytes: Uint8Array): void {
    const [removed, numbers, sizes, keys, ...columns] = fromBytes(bytes) as [
      number[],
      number[],
      number[],
      Key[],
      ...V[][],
    ];
    // Slots only ever leave from the low end.
    for (const number of removed) while (this.first <= number) this.takeFirstSlot();
    let row = 0;
    for (const [i, number] of numbers.entries()) {
      const slot = this.slot(number);
      for (const end = row + sizes[i]; row < end; row++) {
        const values = columns.map((column) => column[row]);
        const entry = slot.edit(keys[row]);
        if (entry < 0) slot.add(keys[row], values);
        else for (const [j, value] of values.entries()) slot.values[entry * this.width + j] = value;
      }
    }
    this.entriesInLog += keys.length + 1;
  }

  private open(number: number): HeapSlot<V> {
    const slot = new HeapSlot(number, this.width, this.changedSlots, this.expectedKeys);
    this.expectedKeys = 0;
    this.slots.set(number, slot);
    this.order.push(number);
    this.first = Math.min(this.first, number);
    return slot;
  }

  private markSaved(): void {
    for (const slot of this.changedSlots) {
      this.savedEntries += slot.keys.length - slot.savedSize;
      slot.markSaved();
    }
    this.changedSlots.clear();
    this.removedSlots = [];
  }
}

/** From each array, the item at `offset` within each of its entries. */
function gather(
  arrays: readonly (readonly unknown[])[],
  entries: readonly Int32Array[],
  width: number,
  offset: number,
): unknown[] {
  const column = filled<unknown>(
    entries.reduce((total, each) => total + each.length, 0),
    null,
  );
  let next = 0;
  for (let i = 0; i < arrays.length; i++) {
    const items = arrays[i];
    const picks = entries[i];
    for (let j = 0; j < picks.length; j++) column[next++] = items[picks[j] * width + offset];
  }
  return column;
}

/** A key of 13 characters or more may be a slice, which keeps the whole of a longer string alive. */
function detach(key: Key): Key {
  if (typeof key === 'string') return key.length < 13 ? key : ` ${key}`.slice(1);
  return Array.isArray(key) ? (key.map(detach) as Key) : key;
}
