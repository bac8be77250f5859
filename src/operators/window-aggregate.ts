import { repeated } from '../core/arrays.js';
import type { Key } from '../core/keys.js';
import { Accumulator } from './accumulator.js';
import type { Aggregates, Tuple } from './aggregates.js';
import type { Operator, OperatorContext } from './operator.js';
import { endOf, type Windows } from './windows.js';

/** Keeps a state for each key and window, and emits its row when the watermark reaches the window's end. */
export function windowAggregate(
  aggregates: Aggregates,
  windows: Windows,
  isKeyed: boolean,
  context: OperatorContext,
): Operator<Tuple, object> {
  const accumulator = new Accumulator(aggregates, context);
  const { store } = accumulator;
  const fields = [...(isKeyed ? ['key'] : []), 'start', 'end', ...Object.keys(aggregates.named)];

  return {
    onRecord: (tuple, out) => void accumulator.take(endOf(windows, out.time), tuple, out),
    onBatchEnd: () => accumulator.forgetEntries(),
    dueAt: () => store.firstSlot(),

    *onDue(watermark, out) {
      for (let end = store.firstSlot(); end <= watermark && end !== Infinity; end = store.firstSlot()) {
        const start = end - windows.sizeMs;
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
