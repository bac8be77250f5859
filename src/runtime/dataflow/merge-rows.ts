import { filled, weave } from '../../core/arrays.js';
import type { Key } from '../../core/keys.js';
import { Records } from '../../mailbox/records.js';
import { NO_ROWS, type Rows } from './batch.js';
import { comparePositions, sharedDetails } from './positions.js';

/** One sender's rows, and the input that it sends to. */
export interface Part {
  readonly rows: Rows;
  readonly input: number;
}

/**
 * Merges parts by position; of equal positions, the earlier part's comes first. A stage with
 * several inputs gives `detailCount`: details are padded to it, and the last one is the input.
 */
export function mergeRows(parts: readonly Part[], blockTime: number, detailCount: number | undefined): Rows {
  if (parts.length === 0) return NO_ROWS;
  if (parts.length === 1 && detailCount === undefined) return parts[0].rows;
  const all = parts.map((part) => part.rows);
  const order = interleave(all);

  const items = <T>(columnOf: (rows: Rows, part: number) => readonly T[]): T[] =>
    weave(all.map(columnOf), order);
  const numbers = (name: 'index' | 'times' | 'watermarks', fallback: number): Float64Array | undefined => {
    if (!all.some((rows) => rows[name])) return undefined;
    const columns = all.map((rows) => rows[name] ?? new Float64Array(rows.records.length).fill(fallback));
    return weaveNumbers(columns, order);
  };

  return {
    records: Records.woven(
      all.map((rows) => rows.records),
      order,
    ),
    index: numbers('index', 0) as Float64Array,
    details: Array.from({ length: detailCount ?? all[0].details.length }, (_, column) =>
      items((rows, part) =>
        column + 1 === detailCount
          ? filled(rows.records.length, parts[part].input)
          : (rows.details[column] ?? filled(rows.records.length, null)),
      ),
    ),
    times: numbers('times', blockTime),
    watermarks: numbers('watermarks', -Infinity),
    keys: all.every((rows) => rows.keys) ? items((rows) => rows.keys as Key[]) : undefined,
  };
}

/** The same for a port, which wants only the records, and those only when its reader does. */
export function mergeRecords(parts: readonly Part[]): Rows {
  if (parts.length < 2) return parts[0]?.rows ?? NO_ROWS;
  const all = parts.map((part) => part.rows);
  return {
    ...NO_ROWS,
    records: Records.woven(
      all.map((rows) => rows.records),
      interleave(all),
    ),
  };
}

/** For each merged row, the part that it comes from. */
function interleave(parts: readonly Rows[]): Uint16Array {
  const order = new Uint16Array(parts.reduce((total, rows) => total + rows.records.length, 0));
  const next = new Int32Array(parts.length);
  const shared = sharedDetails(parts);
  for (let i = 0; i < order.length; i++) {
    let best = -1;
    for (let part = 0; part < parts.length; part++) {
      if (next[part] === parts[part].index.length) continue;
      if (best < 0 || comparePositions(parts[part], next[part], parts[best], next[best], shared) < 0)
        best = part;
    }
    order[i] = best;
    next[best]++;
  }
  return order;
}

function weaveNumbers(columns: readonly Float64Array[], order: Uint16Array): Float64Array {
  const woven = new Float64Array(order.length);
  const next = new Int32Array(columns.length);
  for (let i = 0; i < order.length; i++) woven[i] = columns[order[i]][next[order[i]]++];
  return woven;
}
