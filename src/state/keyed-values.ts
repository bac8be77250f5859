import type { Key } from '../core/keys.js';
import type { KeyedStore } from './keyed-store.js';

/** A store of width 1 as a map from key to value. No value may be `undefined`. */
export class KeyedValues<V> {
  constructor(readonly store: KeyedStore<V>) {}

  get(key: Key): V | undefined {
    const slot = this.store.slot(0);
    const entry = slot.find(key);
    return entry < 0 ? undefined : slot.values[entry];
  }

  /** The same, but the value counts as changed, so it may be changed in place. */
  edit(key: Key): V | undefined {
    const slot = this.store.slot(0);
    const entry = slot.edit(key);
    return entry < 0 ? undefined : slot.values[entry];
  }

  set(key: Key, value: V): void {
    const slot = this.store.slot(0);
    const entry = slot.edit(key);
    if (entry < 0) slot.add(key, [value]);
    else slot.values[entry] = value;
  }

  delete(key: Key): void {
    this.store.slot(0).delete(key);
  }
}
