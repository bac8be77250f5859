import { emptyArray } from '../../core/arrays.js';
import type { Key } from '../../core/keys.js';
import { KeyIndex } from '../key-index.js';
import type { Slot } from '../keyed-store.js';
import { CHANGED, DELETED } from './run.js';
import { weigh } from './weight.js';

/** An entry has these flags beside `DELETED` and `CHANGED`. It differs from what the disk has. */
export const DIRTY = 4;
/** The disk may have an entry for its key. */
const ON_DISK = 8;
/** It was added in this epoch, and so nobody needs to hear of its deletion. */
export const NEW = 16;

/** What is noted for each entry, side by side. */
const FLAGS = 0;
const WEIGHT = 1;
const EDITS_LEFT = 2;
const EDITS_BETWEEN = 3;
const NOTES = 4;

/** What an entry takes beside its key and values. */
const ENTRY_BYTES = 64;
/** Weighing takes time, so a heavy entry may be edited once for this many bytes before it is weighed again. */
const BYTES_PER_EDIT = 256;

/** What a slot needs from the cache that it is in. */
export interface SlotOwner<V> {
  readonly width: number;
  /** The values that the disk has for a key. */
  fetch(slot: number, key: Key): readonly V[] | undefined;
  /** Notes that the store has `change` more entries. */
  resize(change: number): void;
  /** Notes that a slot has an entry, after it had none. */
  noteFilled(slot: number): void;
  readonly changedSlots: Set<CachedSlot<V>>;
  readonly unweighedSlots: Set<CachedSlot<V>>;
}

/** The entries of one slot that are in memory. A deleted one stays for as long as its deletion matters. */
export class CachedSlot<V> implements Slot<V> {
  readonly keys: readonly Key[];
  readonly values: V[] = emptyArray();
  /** The entries that are not deleted. */
  live = 0;
  /** How many entries it had, and what they weighed, at the last `reweigh`. */
  weighedEntries = 0;
  bytes = 0;
  private readonly index = new KeyIndex();
  private readonly notes: number[] = [];
  private changed: number[] = [];
  private unweighed: number[] = [];

  constructor(
    readonly number: number,
    private readonly owner: SlotOwner<V>,
  ) {
    this.keys = this.index.keys;
  }

  find(key: Key): number {
    const entry = this.index.find(key);
    if (entry >= 0) return this.notes[entry * NOTES + FLAGS] & DELETED ? -1 : entry;
    const values = this.owner.fetch(this.number, key);
    return values ? this.fill(this.enter(key, ON_DISK), values) : -1;
  }

  edit(key: Key): number {
    const entry = this.find(key);
    if (entry >= 0) this.noteEdit(entry);
    return entry;
  }

  add(key: Key, values: readonly V[]): void {
    const deleted = this.index.find(key);
    this.noteEdit(this.fill(deleted >= 0 ? deleted : this.enter(key, NEW), values));
    this.owner.resize(1);
  }

  /** Sets an entry without asking the disk whether it has one, so the store's size may become too high. */
  overwrite(key: Key, values: readonly V[]): void {
    const entry = this.index.find(key);
    if (entry >= 0 && !(this.flagsAt(entry) & DELETED)) this.live--;
    else this.owner.resize(1);
    this.noteEdit(this.fill(entry >= 0 ? entry : this.enter(key, ON_DISK), values));
  }

  delete(key: Key): void {
    const entry = this.edit(key);
    if (entry < 0) return;
    const { width } = this.owner;
    this.values.fill(null as V, entry * width, (entry + 1) * width);
    this.notes[entry * NOTES + FLAGS] |= DELETED;
    this.live--;
    this.owner.resize(-1);
    this.weighSoon(entry);
  }

  flagsAt(entry: number): number {
    return this.notes[entry * NOTES + FLAGS];
  }

  /** 0 if the key is not in memory. */
  flagsOf(key: Key): number {
    const entry = this.index.find(key);
    return entry < 0 ? 0 : this.flagsAt(entry);
  }

  weightAt(entry: number): number {
    return this.notes[entry * NOTES + WEIGHT];
  }

  /** The entries from `start` up to `end` that have all the flags in `wanted` and none in `unwanted`. */
  select(wanted: number, unwanted: number, start = 0, end = this.keys.length): Int32Array {
    const entries = new Int32Array(Math.max(0, Math.min(end, this.keys.length) - start));
    let count = 0;
    for (let entry = start; entry < start + entries.length; entry++) {
      const flags = this.flagsAt(entry);
      if (flags !== 0 && (flags & (wanted | unwanted)) === wanted) entries[count++] = entry;
    }
    return entries.subarray(0, count);
  }

  /** The entries that this epoch has deleted, or those that it has otherwise changed. */
  changes(deleted: boolean): Int32Array {
    const entries = new Int32Array(this.changed.length);
    let count = 0;
    for (const entry of this.changed) {
      const flags = this.flagsAt(entry);
      if (deleted ? flags & DELETED && !(flags & NEW) : flags !== 0 && !(flags & DELETED)) {
        entries[count++] = entry;
      }
    }
    return entries.subarray(0, count);
  }

  markSaved(): void {
    for (const entry of this.changed) {
      this.notes[entry * NOTES + FLAGS] &= ~(CHANGED | NEW);
      if ((this.flagsAt(entry) & (DELETED | ON_DISK)) === DELETED) this.forget(entry);
    }
    this.changed = [];
  }

  /** Brings `bytes` and `weighedEntries` up to date. */
  reweigh(): void {
    const { notes, values } = this;
    const { width } = this.owner;
    for (const entry of this.unweighed) {
      const at = entry * NOTES;
      if (notes[at + FLAGS] === 0) continue;
      let bytes = ENTRY_BYTES + weigh(this.keys[entry]);
      for (let i = 0; i < width; i++) bytes += weigh(values[entry * width + i]);
      this.bytes += bytes - notes[at + WEIGHT];
      notes[at + WEIGHT] = bytes;
      // The pauses lengthen slowly, so an entry that grows steadily is never a quarter heavier than noted.
      const pause = notes[at + EDITS_BETWEEN];
      notes[at + EDITS_BETWEEN] = Math.min(pause + (pause >> 2) + 1, Math.ceil(bytes / BYTES_PER_EDIT));
      notes[at + EDITS_LEFT] = notes[at + EDITS_BETWEEN];
    }
    this.unweighed = [];
    this.weighedEntries = this.index.size;
  }

  /** Makes room for the key that the index has just not found. */
  private enter(key: Key, flags: number): number {
    const entry = this.index.add(key);
    const at = entry * NOTES;
    this.notes[at + FLAGS] = flags;
    this.notes[at + WEIGHT] = 0;
    this.notes[at + EDITS_LEFT] = 1;
    this.notes[at + EDITS_BETWEEN] = 0;
    return entry;
  }

  private fill(entry: number, values: readonly V[]): number {
    const { width } = this.owner;
    for (let i = 0; i < width; i++) this.values[entry * width + i] = values[i];
    this.notes[entry * NOTES + FLAGS] &= ~DELETED;
    if (this.live++ === 0) this.owner.noteFilled(this.number);
    this.weighSoon(entry);
    return entry;
  }

  private forget(entry: number): void {
    this.index.delete(this.index.find(this.keys[entry]));
    this.bytes -= this.weightAt(entry);
    this.notes[entry * NOTES + FLAGS] = 0;
    this.owner.unweighedSlots.add(this);
  }

  private noteEdit(entry: number): void {
    const { notes } = this;
    const at = entry * NOTES;
    if (!(notes[at + FLAGS] & CHANGED)) {
      notes[at + FLAGS] |= CHANGED | DIRTY;
      if (this.changed.push(entry) === 1) this.owner.changedSlots.add(this);
    }
    if (notes[at + EDITS_LEFT] > 1) notes[at + EDITS_LEFT]--;
    else this.weighSoon(entry);
  }

  private weighSoon(entry: number): void {
    if (this.notes[entry * NOTES + EDITS_LEFT] === 0) return;
    this.notes[entry * NOTES + EDITS_LEFT] = 0;
    if (this.unweighed.push(entry) === 1) this.owner.unweighedSlots.add(this);
  }
}
