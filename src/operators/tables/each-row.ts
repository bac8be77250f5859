/** The steps that look at one row at a time, and keep nothing. A row that is skipped counts as deleted. */
import type { Operator, Output } from '../operator.js';
import { synchronous } from '../synchronous.js';
import { keyOfChange, orderOfChange, rowOfChange, type TableChange, toRow } from './change.js';

type Callback<Result = unknown> = (row: unknown) => Result;

/** Keeps the rows that `keep` accepts. */
export function filterRows(keep: Callback): Operator<TableChange, TableChange> {
  const accepts = (row: unknown): unknown => synchronous(keep(row));
  return {
    onRecord(change, out) {
      out.emit(attempt(accepts, change, out) ? change : { deleted: keyOfChange(change) });
    },
  };
}

/** Turns each row into another, with the same key and the same place in a view. */
export function mapRows(transform: Callback): Operator<TableChange, TableChange> {
  const make = (row: unknown): unknown => toRow(transform(row));
  return {
    onRecord(change, out) {
      const [at, row, order] = [keyOfChange(change), attempt(make, change, out), orderOfChange(change)];
      out.emit(row === undefined ? { deleted: at } : order ? { at, row, order } : { at, row });
    },
  };
}

/** What `keyRows` gives. `value` is `undefined` if the key has no row. */
export interface Keyed<V = unknown> {
  readonly input: number;
  readonly value: V | undefined;
}

/** Gives each change its table's key, and keeps of the row what its input's `pick` gives, or all of it. */
export function keyRows(...picks: readonly Callback[]): Operator<TableChange, Keyed> {
  return {
    onRecord(change, out) {
      const { input } = out;
      const value = picks[input] ? attempt(picks[input], change, out) : rowOfChange(change);
      out.emitWithKey({ input, value }, keyOfChange(change));
    },
    onWatermark() {},
  };
}

function attempt<R>(callback: Callback<R>, change: TableChange, out: Output<unknown>): R | undefined {
  const row = rowOfChange(change);
  try {
    return row === undefined ? undefined : callback(row);
  } catch (error) {
    out.reject(row, error);
    return undefined;
  }
}
