/** Sums of integers, and of intervals, which are three integers. */
import { toInt8 } from '../values/int8.js';
import { partsOfInterval, toInterval } from '../values/interval.js';
import type { Type, Value } from '../values/types.js';
import { scalar } from './scalar.js';
import type { Tally } from './tally.js';
import { addTimes, type Whole } from './whole.js';

/** `returns` is int8 or numeric. Its cells are a count and the sum. */
export function integerSum(position: number, returns: Type, isMean: boolean): Tally {
  const divide = isMean ? scalar('/', 'numeric', 'numeric') : undefined;
  return {
    blank: [0, 0],
    isReversible: true,
    add(cells, at, row, weight) {
      const value = row[position] as Whole | null;
      if (value === null) return;
      (cells[at] as number) += weight;
      cells[at + 1] = addTimes(cells[at + 1] as Whole, value, weight);
    },
    merge(cells, at, other, from) {
      (cells[at] as number) += other[from] as number;
      cells[at + 1] = addTimes(cells[at + 1] as Whole, other[from + 1] as Whole, 1);
    },
    result(cells, at) {
      const sum = cells[at + 1] as Whole;
      if (cells[at] === 0) return null;
      if (divide) return divide([String(sum), String(cells[at])]);
      return returns === 'numeric' ? String(sum) : typeof sum === 'number' ? sum : toInt8(sum);
    },
  };
}

/** Its cells are a count, months, days and microseconds. */
export function intervalSum(position: number, isMean: boolean): Tally {
  const divide = isMean ? scalar('/', 'interval', 'float8') : undefined;
  return {
    blank: [0, 0, 0, 0],
    isReversible: true,
    add(cells, at, row, weight) {
      if (row[position] === null) return;
      const { months, days, micros } = partsOfInterval(row[position] as string);
      (cells[at] as number) += weight;
      cells[at + 1] = addTimes(cells[at + 1] as Whole, months, weight);
      cells[at + 2] = addTimes(cells[at + 2] as Whole, days, weight);
      cells[at + 3] = addTimes(cells[at + 3] as Whole, micros, weight);
    },
    merge(cells, at, other, from) {
      for (let i = 0; i < 4; i++)
        cells[at + i] = addTimes(cells[at + i] as Whole, other[from + i] as Whole, 1);
    },
    result(cells, at): Value {
      const [count, months, days, micros] = cells.slice(at, at + 4).map(Number);
      if (count === 0) return null;
      const sum = toInterval({ months, days, micros });
      return divide ? divide([sum, count]) : sum;
    },
  };
}
