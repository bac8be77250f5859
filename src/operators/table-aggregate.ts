import type { Key } from '../core/keys.js';
import { Accumulator } from './accumulator.js';
import type { Aggregates, Tuple } from './aggregates.js';
import { Expiry, expiryMethods } from './expiry.js';
import type { Operator, OperatorContext } from './operator.js';
import type { TableChange } from './tables/change.js';

/** Keeps a state for each key. At the end of an epoch, it emits the new row of each key that changed. */
export function tableAggregate(
  aggregates: Aggregates,
  ttlMs: number | undefined,
  context: OperatorContext,
): Operator<Tuple, TableChange> {
  const accumulator = new Accumulator(aggregates, context);
  const { store } = accumulator;
  const fields = ['key', ...Object.keys(aggregates.named)];
  let owesAllRows = context.viewsAreEmpty;

  const table: Operator<Tuple, TableChange> = {
    onRecord: (tuple, out) => void accumulator.take(0, tuple, out),
    onBatchEnd: () => accumulator.forgetEntries(),
    onWatermark() {},

    *onEpochEnd(out) {
      const { time } = out.block;
      // The order of a table's changes is not promised, so they are numbered, not sorted by key.
      let count = 0;
      for (const { keys } of store.deleted()) {
        if (keys.length > 0)
          yield { time, ties: keys.map(() => count++), fields: ['deleted'], columns: [keys] };
      }
      // This is never skipped, as that would leave in the table whichever row the key had last.
      const reject = (key: Key, error: unknown): void => out.reject({ key }, error);
      for (const { keys, results } of accumulator.read(
        owesAllRows ? store.entries() : store.changed(),
        reject,
      )) {
        yield { time, ties: keys.map(() => count++), fields, columns: [keys, ...results] };
      }
      owesAllRows = false;
    },
  };

  if (ttlMs === undefined) return table;
  const expiry = new Expiry(ttlMs, store, context, () => accumulator.forgetEntries());
  return {
    ...table,
    ...expiryMethods(expiry),
    onRecord(tuple, out) {
      expiry.deleteIfStale(out.key, out.time);
      if (accumulator.take(0, tuple, out)) expiry.touch(out.key, out.time);
    },
    onWatermark: (watermark) => expiry.advance(watermark),
  };
}
