import type { Key } from '../core/keys.js';

export interface Entry<V> {
  readonly key: Key;
  value: V;
}

/**
 * An operator's keyed state. A value is found by its key and a slot: an ordered sub-key, such as
 * the end of a window. An operator with one value for each key uses slot 0.
 */
export interface KeyedStore<V> {
  /** An entry that is handed out counts as changed, so its value may be changed in place. */
  edit(slot: number, key: Key): Entry<V> | undefined;
  /** Adds an entry that `edit` did not find. */
  add(slot: number, key: Key, value: V): Entry<V>;
  /** The entries of a slot that have changed in this epoch. */
  changed(slot: number): readonly Entry<V>[];
  /** The lowest slot in use, or `Infinity`. */
  firstSlot(): number;
  /** Removes the lowest slot, and gives its entries in key order. */
  takeFirstSlot(): Entry<V>[];
}

/** What changed in a store during one epoch. A `full` one replaces all before it. */
export interface StateDelta {
  readonly full: boolean;
  readonly bytes: Uint8Array;
}
