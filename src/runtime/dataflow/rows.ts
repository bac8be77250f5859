/** Picking rows out of a batch, and taking them across threads. */
import type { Key } from '../../core/keys.js';
import { type Column, decode, encode, encodeTuples } from '../../mailbox/columns.js';
import type { Rows } from './batch.js';

export function pickItems<T>(items: readonly T[], picks: Int32Array, count: number): T[] {
  const picked = new Array<T>(count);
  for (let i = 0; i < count; i++) picked[i] = items[picks[i]];
  return picked;
}

export function pickNumbers(numbers: Float64Array, picks: Int32Array, count: number): Float64Array {
  const picked = new Float64Array(count);
  for (let i = 0; i < count; i++) picked[i] = numbers[picks[i]];
  return picked;
}

/** The rows that the first `count` of `picks` name. */
export function pickRows(rows: Rows, picks: Int32Array, count: number): Rows {
  return {
    records: pickItems(rows.records, picks, count),
    index: pickNumbers(rows.index, picks, count),
    details: rows.details.map((column) => pickItems(column, picks, count)),
    times: rows.times && pickNumbers(rows.times, picks, count),
    watermarks: rows.watermarks && pickNumbers(rows.watermarks, picks, count),
    keys: rows.keys && pickItems(rows.keys, picks, count),
  };
}

export function sliceRows(rows: Rows, start: number, end: number): Rows {
  if (start === 0 && end === rows.records.length) return rows;
  return {
    records: rows.records.slice(start, end),
    index: rows.index.slice(start, end),
    details: rows.details.map((column) => column.slice(start, end)),
    times: rows.times?.slice(start, end),
    watermarks: rows.watermarks?.slice(start, end),
    keys: rows.keys?.slice(start, end),
  };
}

/** Rows as a source gives them. Without `indexes`, they count from 0. */
export function sourceRows(records: readonly unknown[], indexes?: readonly number[]): Rows {
  const index = new Float64Array(records.length);
  for (let i = 0; i < index.length; i++) index[i] = indexes ? indexes[i] : i;
  return { records, index, details: [], times: undefined, watermarks: undefined, keys: undefined };
}

export interface EncodedRows extends Pick<Rows, 'index' | 'times' | 'watermarks'> {
  readonly records: Column;
  readonly details: readonly Column[];
  readonly keys: Column | undefined;
}

export function encodeRows(
  { records, index, details, times, watermarks, keys }: Rows,
  tuples: boolean,
): EncodedRows {
  return {
    records: tuples ? encodeTuples(records) : encode(records),
    index,
    details: details.map(encode),
    times,
    watermarks,
    keys: keys && encode(keys),
  };
}

export function decodeRows({ records, index, details, times, watermarks, keys }: EncodedRows): Rows {
  return {
    records: decode(records),
    index,
    details: details.map(decode) as Key[][],
    times,
    watermarks,
    keys: keys && (decode(keys) as Key[]),
  };
}
