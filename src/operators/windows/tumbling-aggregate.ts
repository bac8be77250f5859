import { repeated } from '../../core/arrays.js';
import type { Key } from '../../core/keys.js';
import { Accumulator } from '../accumulator.js';
import type { Tuple } from '../aggregates.js';
import type { Operator, OperatorContext } from '../operator.js';
import type { Grid } from './grid.js';
import type { Aggregation } from './rows.js';

/** Keeps a state for each key and window, and emits its row when the watermark closes the window. */
export function tumblingAggregate(
  { aggregates, isKeyed, fields, latenessMs }: Aggregation,
  grid: Grid,
  context: OperatorContext,
): Operator<Tuple, object> {
  const accumulator = new Accumulator(aggregates, context);
  const { store } = accumulator;

  return {
    onRecord: (tuple, out) => void accumulator.take(grid.endAfter(out.time), tuple, out),
    onBatchEnd: () => accumulator.forgetEntries(),
    onWatermark: (watermark, out) => out.advance(watermark - latenessMs),
    dueAt: () => store.firstSlot() + latenessMs,

    *onDue(watermark, out) {
      for (
        let end = store.firstSlot();
        end + latenessMs <= watermark && end < Infinity;
        end = store.firstSlot()
      ) {
        const start = grid.startOf(end);
        const reject = (key: Key, error: unknown): void =>
          out.reject({ key, start, end }, error, { time: end - 1, tie: key });
        for (const { keys, results } of accumulator.read(store.takeFirstSlot(), reject)) {
          const bounds = [start, end].map((time) => repeated(keys.length, time));
          yield {
            time: end - 1,
            ties: keys,
            fields,
            columns: [...(isKeyed ? [keys] : []), ...bounds, ...results],
          };
        }
      }
    },
  };
}
