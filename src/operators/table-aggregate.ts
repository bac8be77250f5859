import { Accumulator } from './accumulator.js';
import type { Aggregates, Tuple } from './aggregates.js';
import type { Operator, OperatorContext } from './operator.js';

/** Keeps a state for each key. At the end of an epoch, it emits the new row of each key that changed. */
export function tableAggregate(aggregates: Aggregates, context: OperatorContext): Operator<Tuple, object> {
  const accumulator = new Accumulator(aggregates, context);
  const buildRow = aggregates.rowBuilder(['key']);

  return {
    onRecord: (tuple, out) => accumulator.take(0, tuple, out),
    onBatchEnd: () => accumulator.endBatch(),
    onWatermark() {},

    *onEpochEnd(out) {
      // The order of a table's changes is not promised, so they are not sorted by key.
      for (const [tie, { key, value }] of accumulator.store.changed(0).entries()) {
        try {
          yield { record: buildRow([key], value), time: out.block.time, tie };
        } catch (error) {
          out.reject({ key }, error);
        }
      }
    },
  };
}
