/** The window functions that give a value of another row. */
import type { Cells } from '../../aggregates/tally.js';
import type { Row, Value } from '../../values/types.js';
import type { Framing } from './frame.js';
import { NOWHERE, widest } from './reach.js';
import type { WindowFunction } from './window-function.js';

/** Tells which rows count, for IGNORE NULLS and FILTER. */
export type Counts = (row: Row) => boolean;

/** The values of the rows that count, and for each place in `rows`, their end too, how many lie before it. */
function eligible(
  rows: readonly Row[],
  position: number,
  counts: Counts,
): { values: Value[]; before: number[] } {
  const values: Value[] = [];
  const before = [0];
  for (const row of rows) {
    if (counts(row)) values.push(row[position]);
    before.push(values.length);
  }
  return { values, before };
}

/** `lead`, or with a negative `count` `lag`. `positions` are those of the value and of its default. */
export function shifted(positions: readonly number[], count: number, ignoresNulls: boolean): WindowFunction {
  const [position] = positions;
  const size = Math.abs(count);
  const reach = widest([ignoresNulls ? { values: [{ position, count: size }] } : { rows: size }]);
  const defaultOf = (row: Row): Value => (positions.length > 1 ? row[positions[1]] : null);
  return {
    back: count < 0 ? reach : NOWHERE,
    ahead: count > 0 ? reach : NOWHERE,
    over({ rows }) {
      if (!ignoresNulls || count === 0) {
        return (i) =>
          i + count >= 0 && i + count < rows.length ? rows[i + count][position] : defaultOf(rows[i]);
      }
      const { values, before } = eligible(rows, position, (row) => row[position] !== null);
      return (i) => values[count < 0 ? before[i] + count : before[i + 1] + count - 1] ?? defaultOf(rows[i]);
    },
  };
}

/** The value of the `nth` row of the frame that counts, from 1 on. */
export function nthValue(
  position: number,
  nth: number | 'last',
  counts: Counts,
  framing: Framing,
): WindowFunction {
  const { back, ahead, isRunning } = framing;
  /** Its cells are how many rows have counted, and the value if it was among them. */
  function add(cells: Cells, _at: number, row: Row): void {
    if (counts(row) && (++(cells[0] as number) === nth || nth === 'last')) cells[1] = row[position];
  }
  return {
    back,
    ahead,
    carry: isRunning ? { blank: [0, null], add } : undefined,
    over(stretch, carried) {
      const [earlier, earlierValue] = (isRunning ? carried : [0, null]) as [number, Value];
      const { values, before } = eligible(stretch.rows, position, counts);
      const piecesOf = framing.over(stretch);
      return (i) => {
        const pieces = piecesOf(i);
        let value = earlierValue;
        for (let k = 0, seen = earlier; k < pieces.length; k += 2) {
          const first = before[pieces[k]];
          const size = before[pieces[k + 1]] - first;
          const wanted = nth === 'last' ? size : nth - seen;
          if (wanted >= 1 && wanted <= size) value = values[first + wanted - 1];
          seen += size;
        }
        return value;
      };
    },
  };
}
