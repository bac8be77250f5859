import type { Key } from '../core/keys.js';
import { Accumulator } from './accumulator.js';
import type { Aggregates, Tuple } from './aggregates.js';
import type { Operator, OperatorContext } from './operator.js';

/** Keeps a state for each key. At the end of an epoch, it emits the new row of each key that changed. */
export function tableAggregate(aggregates: Aggregates, context: OperatorContext): Operator<Tuple, object> {
  const accumulator = new Accumulator(aggregates, context);
  const fields = ['key', ...Object.keys(aggregates.named)];

  return {
    onRecord: (tuple, out) => accumulator.take(0, tuple, out),
    onBatchEnd: () => accumulator.endBatch(),
    onWatermark() {},

    *onEpochEnd(out) {
      const slot = accumulator.store.slot(0);
      // This is never skipped, as that would leave in the table whichever row the key had last.
      const reject = (key: Key, error: unknown): void => out.reject({ key }, error);
      let count = 0;
      for (const { keys, results } of accumulator.read(slot, slot.changed(), reject)) {
        // The order of a table's changes is not promised, so they are numbered, not sorted by key.
        yield { time: out.block.time, ties: keys.map(() => count++), fields, columns: [keys, ...results] };
      }
    },
  };
}
