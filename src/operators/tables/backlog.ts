import type { Key } from '../../core/keys.js';
import { KeyedValues } from '../../state/keyed-values.js';
import type { OperatorContext } from '../operator.js';

/**
 * What an operator must see to at the end of the epoch, for each key. It is in a store because a
 * whole table may change at once. It is empty at every commit, so nothing of it is saved.
 */
export class Backlog<V> extends KeyedValues<V> {
  private readonly release: () => void;

  constructor(context: OperatorContext, name: string) {
    super(context.store(1, name));
    this.release = context.release;
  }

  /** Empties it, in key order. */
  *take(): Generator<readonly [Key, V]> {
    if (this.store.firstSlot() === Infinity) return;
    for (const { keys, values, entries } of this.store.takeFirstSlot()) {
      // They are copied out of the page, so that the reader may call `release` too.
      yield* Array.from(entries, (entry) => [keys[entry], values[entry]] as const);
      this.release();
    }
  }
}
