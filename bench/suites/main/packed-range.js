// How a peer's worker hands back its windows: as transferred columns, which cost a fraction of what
// cloning the rows would.
import { aggregateRange } from './aggregate-range.js';

/** Runs the job over a range. Gives a `message` of `{ windows, watermark }`, and the `buffers` to transfer. */
export function packRange(range) {
  const windows = [];
  const open = aggregateRange(range, (rows) => windows.push(pack(rows)));
  windows.push(...open.closeAll().map(pack));
  return {
    message: { windows, watermark: open.watermark },
    buffers: windows.flatMap(({ counts, totals }) => [counts.buffer, totals.buffer]),
  };
}

function pack(rows) {
  const keys = new Array(rows.length);
  const counts = new Uint32Array(rows.length);
  const totals = new Float64Array(rows.length);
  rows.forEach((row, index) => {
    keys[index] = row.key;
    counts[index] = row.n;
    totals[index] = row.total;
  });
  return { start: rows[0].start, end: rows[0].end, keys: keys.join('\n'), counts, totals };
}

/** The rows of one packed window. */
export function unpack({ start, end, keys, counts, totals }) {
  return keys.split('\n').map((key, index) => ({ key, start, end, n: counts[index], total: totals[index] }));
}
