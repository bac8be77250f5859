/**
 * What slice-queues.ts does, for slices that leave at regular times. A slice is then an entry in the slot
 * of its last window, so that a commit saves it once and in columns, and dropping it takes no search.
 */
import type { Key } from '../../core/keys.js';
import type { KeyedStore } from '../../state/keyed-store.js';
import type { Tuple } from '../aggregates.js';
import type { OperatorContext } from '../operator.js';
import type { States } from './states.js';
import type { HoppingWindows } from './windows.js';

/** What the owner keeps in its own state for each key. The methods below change it in place. */
export interface Totals {
  /** The end of the last window that has a slice. */
  lastEnd: number;
  /** Slices that leave by this end are the front. `-Infinity` if the totals must be made again. */
  frontEnd: number;
  /** When the last of those leaves. */
  frontLast: number;
  front: Tuple | null;
  back: Tuple | null;
}

export function noTotals(): Totals {
  return { lastEnd: -Infinity, frontEnd: -Infinity, frontLast: -Infinity, front: null, back: null };
}

export class SliceColumns {
  private readonly slices: KeyedStore<unknown>;
  /** For each slice in the front but the last, the total of the front once it has left. */
  private readonly tails: KeyedStore<unknown>;
  private readonly slideMs: number;
  private readonly frontMs: number;

  constructor(
    { sizeMs, slideMs }: HoppingWindows,
    private readonly states: States,
    private readonly width: number,
    context: OperatorContext,
  ) {
    this.slices = context.store(width, 'slices');
    this.tails = context.store(width, 'tails');
    this.slideMs = slideMs;
    this.frontMs = (states.frontLength(sizeMs / slideMs) - 1) * slideMs;
  }

  /** Adds `added`, which it keeps, to the slice that leaves after the window `lastEnd`. */
  push(key: Key, totals: Totals, lastEnd: number, added: Tuple): void {
    const { slices, states } = this;
    const { frontEnd } = totals;
    // The totals don't count until all merges, which may throw, are done.
    totals.frontEnd = -Infinity;
    totals.lastEnd = Math.max(totals.lastEnd, lastEnd);
    if (lastEnd > frontEnd) totals.back = states.merge(totals.back, added);
    const slice = this.read(slices, lastEnd, key, 'edit');
    if (slice) this.write(slices, lastEnd, key, states.merge(states.draft(slice), added));
    else slices.slot(lastEnd).add(key, added);
    if (lastEnd > frontEnd) totals.frontEnd = frontEnd;
  }

  /** The states of the window `end`, for reading. Each of a key's windows must have its turn, and then `drop`. */
  total(key: Key, totals: Totals, end: number): Tuple | null {
    if (totals.frontEnd < end) this.makeFront(key, totals, end);
    const { front, back } = totals;
    return front && back ? this.states.merge(this.states.merge(null, front), back) : (front ?? back);
  }

  /** Takes the slice whose last window is `end` out of the totals. */
  drop(key: Key, totals: Totals, end: number): void {
    const tail = this.read(this.tails, end, key, 'find');
    if (tail || end === totals.frontLast) totals.front = tail;
  }

  /** Frees the slices of a window that has closed for all keys. A whole slot goes faster than its entries. */
  free(end: number, onPage: () => void): void {
    for (const store of [this.slices, this.tails])
      while (store.firstSlot() <= end) for (const _ of store.takeFirstSlot()) onPage();
  }

  private makeFront(key: Key, totals: Totals, end: number): void {
    const { states, slideMs } = this;
    const frontEnd = end + this.frontMs;
    totals.front = totals.back = null;
    for (let at = frontEnd + slideMs; at <= totals.lastEnd; at += slideMs) {
      totals.back = this.mergeSlice(totals.back, at, key);
    }
    for (let at = Math.min(frontEnd, totals.lastEnd); at >= end; at -= slideMs) {
      const own = this.mergeSlice(null, at, key);
      if (!own) continue;
      const tail: Tuple | null = totals.front;
      if (tail) this.write(this.tails, at, key, tail);
      else totals.frontLast = at;
      totals.front = tail ? states.merge(own, tail) : own;
    }
    totals.frontEnd = frontEnd;
  }

  private mergeSlice(total: Tuple | null, end: number, key: Key): Tuple | null {
    const slot = this.slices.slot(end);
    const entry = slot.find(key);
    return entry < 0 ? total : this.states.merge(total, slot.values, entry * this.width);
  }

  private read(store: KeyedStore<unknown>, end: number, key: Key, how: 'find' | 'edit'): Tuple | null {
    const slot = store.slot(end);
    const entry = how === 'find' ? slot.find(key) : slot.edit(key);
    return entry < 0 ? null : slot.values.slice(entry * this.width, (entry + 1) * this.width);
  }

  private write(store: KeyedStore<unknown>, end: number, key: Key, states: Tuple): void {
    const slot = store.slot(end);
    const entry = slot.edit(key);
    if (entry < 0) slot.add(key, states);
    else for (let i = 0; i < this.width; i++) slot.values[entry * this.width + i] = states[i];
  }
}
