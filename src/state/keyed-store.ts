import type { Key } from '../core/keys.js';

/**
 * The entries that share one sub-key. They are numbered from 0, and lie side by side in two arrays,
 * because an object for each would keep the garbage collector busier than the operator.
 */
export interface Slot<V> {
  readonly keys: readonly Key[];
  /** Entry `i` has `width` values, from `i * width` on. */
  readonly values: V[];
  /** The number of a key's entry, or -1. It counts as changed, so its values may be changed in place. */
  edit(key: Key): number;
  /** Adds the entry that `edit` has just not found, with the first `width` of `values`. */
  add(key: Key, values: readonly V[]): void;
  /** The entries that have changed in this epoch. */
  changed(): Int32Array;
}

/**
 * An operator's keyed state, in slots that are ordered by a number, such as the end of a window.
 * An operator with one entry for each key uses slot 0.
 */
export interface KeyedStore<V> {
  slot(number: number): Slot<V>;
  /** The lowest slot in use, or `Infinity`. */
  firstSlot(): number;
  /** Removes the lowest slot, and gives it for reading. */
  takeFirstSlot(): Slot<V>;
}

/** What changed in a store during one epoch. A `full` one replaces all before it. */
export interface StateDelta {
  readonly full: boolean;
  readonly bytes: Uint8Array;
}
