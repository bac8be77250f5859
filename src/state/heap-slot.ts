import { emptyArray } from '../core/arrays.js';
import type { Key } from '../core/keys.js';
import { KeyIndex } from './key-index.js';
import type { Page, Slot } from './keyed-store.js';

const SAVED = 0;
const EDITED = 1;
/** It has filled a hole in this epoch, so no commit needs to hear of its deletion. */
const ADDED = 2;

/** The entries of one slot in memory, and which of them have changed. An entry keeps its number for life. */
export class HeapSlot<V> implements Slot<V> {
  /** By entry. A deleted entry leaves a hole, which a later one fills. */
  readonly keys: readonly Key[];
  readonly values: V[] = emptyArray();
  /** How many entries it had when it was last saved. */
  savedSize = 0;
  deleted: Key[] = [];
  private readonly index: KeyIndex;
  /** Entries from this number on are new, and so count as changed without being listed. */
  private firstNew = 0;
  private edited: number[] = [];
  /** For each entry below `firstNew`. */
  private readonly status: number[] = [];

  /** It enters itself in `changedSlots` when it changes. */
  constructor(
    readonly number: number,
    private readonly width: number,
    private readonly changedSlots: Set<HeapSlot<V>>,
    expectedKeys: number,
  ) {
    this.index = new KeyIndex(expectedKeys);
    this.keys = this.index.keys;
  }

  get size(): number {
    return this.index.size;
  }

  find(key: Key): number {
    return this.index.find(key);
  }

  edit(key: Key): number {
    const entry = this.index.find(key);
    if (entry >= 0 && entry < this.firstNew) this.noteEdit(entry);
    return entry;
  }

  add(key: Key, values: readonly V[]): void {
    const { width } = this;
    const entry = this.index.add(key);
    if (entry < this.firstNew) {
      this.noteEdit(entry);
      this.status[entry] = ADDED;
    } else if (entry === this.firstNew) this.changedSlots.add(this);
    for (let i = 0; i < width; i++) this.values[entry * width + i] = values[i];
  }

  delete(key: Key): void {
    const entry = this.index.find(key);
    if (entry < 0) return;
    const wasSaved = entry < this.firstNew && this.status[entry] !== ADDED;
    if (wasSaved && this.deleted.push(this.keys[entry]) === 1) this.changedSlots.add(this);
    this.index.delete(entry);
    this.values.fill(null as V, entry * this.width, (entry + 1) * this.width);
  }

  page(entries: Int32Array): Page<V> {
    return { slot: this.number, keys: this.keys, values: this.values, entries };
  }

  all(): Int32Array {
    return this.withoutHoles(range(0, this.keys.length));
  }

  changed(): Int32Array {
    const { edited, firstNew } = this;
    const entries = range(firstNew - edited.length, this.keys.length);
    entries.set(edited);
    return this.withoutHoles(entries);
  }

  /** Those from `start` up to `end` that are as they were when last saved. */
  unchanged(start: number, end: number): Int32Array {
    const saved = range(start, Math.max(start, Math.min(end, this.firstNew)));
    return this.withoutHoles(saved.filter((entry) => this.status[entry] === SAVED));
  }

  markSaved(): void {
    for (const entry of this.edited) this.status[entry] = SAVED;
    this.edited = [];
    this.deleted = [];
    this.savedSize = this.size;
    for (; this.firstNew < this.keys.length; this.firstNew++) this.status.push(SAVED);
  }

  private noteEdit(entry: number): void {
    if (this.status[entry] !== SAVED) return;
    this.status[entry] = EDITED;
    if (this.edited.push(entry) === 1) this.changedSlots.add(this);
  }

  private withoutHoles(entries: Int32Array): Int32Array {
    const { keys } = this;
    return this.size === keys.length ? entries : entries.filter((entry) => keys[entry] !== undefined);
  }
}

function range(start: number, end: number): Int32Array {
  const numbers = new Int32Array(end - start);
  for (let i = 0; i < numbers.length; i++) numbers[i] = start + i;
  return numbers;
}
