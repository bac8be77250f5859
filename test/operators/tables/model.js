/** Tables the slow way: a table is a `Map`, and is made again from nothing each time. */

/** For keys of one type, or arrays of these. */
export function compare(a, b) {
  if (!Array.isArray(a)) return a < b ? -1 : Number(a > b);
  return a.map((part, i) => compare(part, b[i])).find((order) => order !== 0) ?? 0;
}

export const rowsOf = (table) => [...table].sort(([a], [b]) => compare(a, b)).map(([, row]) => row);

/** A record is `{ id, time, gone }`. The sort is stable, so of equal times the last to arrive wins. */
export function latest(records) {
  const table = new Map();
  for (const value of records.toSorted((a, b) => a.time - b.time)) {
    if (value.gone) table.delete(value.id);
    else table.set(value.id, { key: value.id, value });
  }
  return table;
}

export function groups(rows, groupOf) {
  const keys = [...new Set(rows.map(groupOf))].sort(compare);
  return keys.map((key) => [key, rows.filter((row) => groupOf(row) === key)]);
}

/** `rows` are in key order. */
export function top(rows, limit, scoreOf) {
  const scored = rows.filter((row) => scoreOf(row) !== null);
  return scored.sort((a, b) => scoreOf(b) - scoreOf(a)).slice(0, limit);
}

export function summary(rows, numberOf) {
  const numbers = rows.map(numberOf).filter((n) => n !== null);
  const [n, total] = [numbers.length, numbers.reduce((a, b) => a + b, 0)];
  const squares = numbers.reduce((a, b) => a + b * b, 0);
  return {
    n: rows.length,
    total,
    mean: n > 0 ? total / n : null,
    spread: n > 1 ? Math.sqrt((n * squares - total * total) / (n * (n - 1))) : null,
    least: n > 0 ? Math.min(...numbers) : null,
    most: n > 0 ? Math.max(...numbers) : null,
    kinds: new Set(numbers).size,
    best: top(rows, 2, numberOf),
    ids: rows.map((row) => row.key),
    odd: numbers.filter((each) => each % 2).length,
  };
}

/** With no `on`, by key. */
export function join(left, right, combine, type, on) {
  const table = new Map();
  const keyOf = (side, key) => (on && (type === 'right' || type === 'full') ? [side, key] : key);
  const matched = new Set();
  for (const [key, row] of left) {
    const other = right.get(on ? on(row) : key);
    matched.add(other);
    if (other || type === 'left' || type === 'full') table.set(keyOf('left', key), combine(row, other));
  }
  for (const [key, row] of right) {
    if (!matched.has(row) && (type === 'right' || type === 'full'))
      table.set(keyOf('right', key), combine(undefined, row));
  }
  return table;
}

/** The records of one partition that are not late. */
export function onTime(records, delayMs) {
  let largest = -Infinity;
  return records.filter(({ time }) => {
    const isKept = time >= largest - delayMs;
    largest = Math.max(largest, time);
    return isKept;
  });
}

/** For each record, in order of time and then of key, the row that its key had then. */
export function lookupAsOf(records, versions, ttlMs = Infinity) {
  return records
    .toSorted((a, b) => a.time - b.time || a.id - b.id)
    .map((record) => {
      const row = latest(versions.filter(({ time }) => time <= record.time)).get(record.id);
      return { record, row: row && record.time < row.value.time + ttlMs ? row : undefined };
    });
}
