import { compareKeys, type Key, KeyMap } from '../core/keys.js';
import { MinHeap } from '../core/min-heap.js';
import { encode, encodeTuples, fromBytes, toBytes } from '../mailbox/columns.js';
import type { Entry, KeyedStore, StateDelta } from './keyed-store.js';

interface HeapEntry<V> extends Entry<V> {
  isDirty: boolean;
}

interface Slot<V> {
  readonly number: number;
  readonly entries: KeyMap<HeapEntry<V>>;
  dirty: HeapEntry<V>[];
  isSaved: boolean;
}

/** Deltas are replaced by a full copy once they hold twice the live entries, and this many more. */
const COMPACTION_SLACK = 256;

/** Keyed state as ordinary objects on the thread's heap. */
export class HeapStore<V> implements KeyedStore<V> {
  private readonly slots = new Map<number, Slot<V>>();
  private readonly order = new MinHeap<number>((a, b) => a < b);
  private readonly dirtySlots = new Set<Slot<V>>();
  private removedSlots: number[] = [];
  private recent: Slot<V> | undefined;
  private size = 0;
  private entriesInLog = 0;

  /** `tuples` says that every value is an array of one length, which is saved faster. */
  constructor(
    log: readonly Uint8Array[],
    private readonly tuples: boolean,
  ) {
    for (const bytes of log) this.replay(bytes);
    this.markSaved();
  }

  edit(number: number, key: Key): Entry<V> | undefined {
    const slot = this.find(number);
    const entry = slot?.entries.get(key);
    if (slot && entry && !entry.isDirty) this.markDirty(slot, entry);
    return entry;
  }

  add(number: number, key: Key, value: V): Entry<V> {
    const slot = this.find(number) ?? this.open(number);
    const entry = { key: detach(key), value, isDirty: false };
    slot.entries.set(entry.key, entry);
    this.markDirty(slot, entry);
    this.size++;
    return entry;
  }

  changed(number: number): readonly Entry<V>[] {
    return this.find(number)?.dirty ?? [];
  }

  firstSlot(): number {
    return this.order.peek() ?? Infinity;
  }

  takeFirstSlot(): Entry<V>[] {
    return this.removeFirstSlot()
      .entries.values()
      .sort((a, b) => compareKeys(a.key, b.key));
  }

  /** Ends an epoch. Gives `undefined` if nothing has changed. */
  save(): StateDelta | undefined {
    if (this.dirtySlots.size === 0 && this.removedSlots.length === 0) return undefined;
    const full = this.entriesInLog > 2 * this.size + COMPACTION_SLACK;
    const slots: number[] = [];
    const keys: Key[] = [];
    const values: V[] = [];
    for (const slot of full ? this.slots.values() : this.dirtySlots) {
      for (const entry of full ? slot.entries.values() : slot.dirty) {
        slots.push(slot.number);
        keys.push(entry.key);
        values.push(entry.value);
      }
    }
    const removed = full ? [] : this.removedSlots;
    const encodeValues = this.tuples ? encodeTuples : encode;
    const bytes = toBytes([encode(removed), encode(slots), encode(keys), encodeValues(values)]);
    this.entriesInLog = (full ? 0 : this.entriesInLog) + keys.length + 1;
    this.markSaved();
    return { full, bytes };
  }

  private replay(bytes: Uint8Array): void {
    const [removed, slots, keys, values] = fromBytes(bytes) as [number[], number[], Key[], V[]];
    // Slots only ever leave from the low end.
    for (const number of removed) while (this.firstSlot() <= number) this.removeFirstSlot();
    for (const [i, key] of keys.entries()) {
      const entry = this.edit(slots[i], key) ?? this.add(slots[i], key, values[i]);
      entry.value = values[i];
    }
    this.entriesInLog += keys.length + 1;
  }

  private find(number: number): Slot<V> | undefined {
    if (this.recent?.number !== number) this.recent = this.slots.get(number);
    return this.recent;
  }

  private open(number: number): Slot<V> {
    const slot: Slot<V> = { number, entries: new KeyMap(), dirty: [], isSaved: false };
    this.slots.set(number, slot);
    this.order.push(number);
    return slot;
  }

  private removeFirstSlot(): Slot<V> {
    const slot = this.slots.get(this.order.pop() as number) as Slot<V>;
    this.slots.delete(slot.number);
    this.dirtySlots.delete(slot);
    this.recent = undefined;
    this.size -= slot.entries.size;
    if (slot.isSaved) this.removedSlots.push(slot.number);
    return slot;
  }

  private markDirty(slot: Slot<V>, entry: HeapEntry<V>): void {
    entry.isDirty = true;
    if (slot.dirty.push(entry) === 1) this.dirtySlots.add(slot);
  }

  private markSaved(): void {
    for (const slot of this.dirtySlots) {
      for (const entry of slot.dirty) entry.isDirty = false;
      slot.dirty = [];
      slot.isSaved = true;
    }
    this.dirtySlots.clear();
    this.removedSlots = [];
  }
}

/** A key of 13 characters or more may be a slice, which keeps the whole of a longer string alive. */
function detach(key: Key): Key {
  if (typeof key === 'string') return key.length < 13 ? key : ` ${key}`.slice(1);
  return Array.isArray(key) ? (key.map(detach) as Key) : key;
}
