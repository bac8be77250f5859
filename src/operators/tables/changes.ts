/** From a table to a stream of rows with weights, and back. */
import { MillraceError, show } from '../../core/errors.js';
import { toKey } from '../../core/keys.js';
import { KeyedValues } from '../../state/keyed-values.js';
import { clockTime } from '../clock-time.js';
import type { Operator, OperatorContext } from '../operator.js';
import { Backlog } from './backlog.js';
import { type TableChange, toRow } from './change.js';
import type { Keyed } from './each-row.js';
import { emitNow } from './epoch-output.js';
import { Mirror } from './mirror.js';
import { storedRows } from './stored-rows.js';

/** A row that entered a table (`weight` 1) or left it (-1). An update is one of each. */
export interface WeightedRow<Row> {
  readonly row: Row;
  readonly weight: 1 | -1;
}

/**
 * Each epoch, emits the rows that left and then those that entered, both in key order. So a reader
 * that files rows under some other key never deletes one that has just come. Its time is the clock.
 */
export function changes(context: OperatorContext): Operator<Keyed, WeightedRow<unknown>> {
  const mirror = new Mirror(context, 'rows');
  const entering = new Backlog(context, 'entering');
  return {
    ...clockTime<never>('job', context),
    onRecord: ({ value }, out) => mirror.set(out.key, value),
    *onEpochEnd(out) {
      for (const { key, before, after, isSame } of mirror.settle()) {
        if (isSame) continue;
        if (after !== undefined) entering.set(key, after);
        if (before === undefined) continue;
        out.beginTimer(0, key, 'watermark');
        yield void emitNow(out, { row: before, weight: -1 });
      }
      for (const [key, row] of entering.take()) {
        out.beginTimer(1, key, 'watermark');
        yield void emitNow(out, { row, weight: 1 });
      }
    },
  };
}

/** The first stage of `toTable`: it checks a change, and gives it the key of its row. */
export function keyChanges(keyOf: (row: unknown) => unknown): Operator<WeightedRow<unknown>, unknown> {
  return {
    onRecord(change, out) {
      const weight: unknown = change?.weight;
      if (weight !== 1 && weight !== -1) {
        throw new MillraceError(
          'BAD_RECORD',
          `a change must be { row, weight } with a weight of 1 or -1, got ${show(change)}`,
        );
      }
      const row = toRow(change.row);
      out.emitWithKey(weight > 0 ? row : null, toKey(keyOf(row)));
    },
  };
}

/** Keeps the last row that came for each key. `null` deletes it. */
export function toTable(context: OperatorContext): Operator<unknown, TableChange> {
  const rows = new KeyedValues<unknown>(context.store(1));
  return {
    onRecord: (row, { key }) => (row === null ? rows.delete(key) : rows.set(key, row)),
    onWatermark() {},
    onEpochEnd: storedRows(rows.store, 1, ['at', 'row'], context),
  };
}
