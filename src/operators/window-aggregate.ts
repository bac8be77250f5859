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
  const buildRow = aggregates.rowBuilder(isKeyed ? ['key', 'start', 'end'] : ['start', 'end']);

  return {
    onRecord: (tuple, out) => accumulator.take(endOf(windows, out.time), tuple, out),
    onBatchEnd: () => accumulator.endBatch(),
    dueAt: () => store.firstSlot(),

    *onDue(watermark, out) {
      for (let end = store.firstSlot(); end <= watermark && end !== Infinity; end = store.firstSlot()) {
        const start = end - windows.sizeMs;
        const cells: unknown[] = isKeyed ? [null, start, end] : [start, end];
        for (const { key, value } of store.takeFirstSlot()) {
          if (isKeyed) cells[0] = key;
          try {
            yield { record: buildRow(cells, value), time: end - 1, tie: key };
          } catch (error) {
            out.reject({ key, start, end }, error);
          }
        }
      }
    },
  };
}
