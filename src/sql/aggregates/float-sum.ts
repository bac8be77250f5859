/**
 * Sums and variances of floats. They are kept with no rounding, so a result depends only on the rows
 * that are there: not on their order, nor on those that have gone.
 */
import { type Exact, plus, times, toExact, toNumber } from '../../operators/tables/exact.js';
import { SqlError } from '../errors.js';
import type { Type } from '../values/types.js';
import type { Spread } from './decimal-sum.js';
import { countNonFinite, sumOfNonFinite } from './non-finite.js';
import type { Cells, Tally } from './tally.js';
import { addTimes, toWhole, type Whole } from './whole.js';

/** A sum is `HIGH + LOW + REST`. The first two hold about 106 bits, so `REST`, an `Exact` in two cells, is seldom used. */
const [COUNT, NON_FINITE, HIGH, LOW, REST] = [0, 1, 2, 3, 4];
/** A variance has two `Exact`s instead. */
const [SUM, SQUARES] = [2, 4];
const BLANK: readonly number[] = [0, 0, 0, 0, 0, 0];

function exactAt(cells: Readonly<Cells>, at: number): Exact {
  return [BigInt(cells[at] as Whole), cells[at + 1] as number];
}

function addExact(cells: Cells, at: number, value: Exact): void {
  const [units, exponent] = plus(exactAt(cells, at), value);
  cells[at] = toWhole(units);
  cells[at + 1] = exponent;
}

/** What was lost when `a + b` was rounded to `sum` (Knuth's two-sum). It is NaN after an overflow. */
function errorOf(a: number, b: number, sum: number): number {
  const fromB = sum - a;
  return a - (sum - fromB) + (b - fromB);
}

function addFinite(cells: Cells, at: number, value: number): void {
  const high = cells[at + HIGH] as number;
  const error = errorOf(high, value, high + value);
  if (error !== 0) {
    const low = cells[at + LOW] as number;
    const lost = errorOf(low, error, low + error);
    if (!Number.isFinite(lost)) return void addExact(cells, at + REST, toExact(value));
    if (lost !== 0) addExact(cells, at + REST, toExact(lost));
    cells[at + LOW] = low + error;
  }
  cells[at + HIGH] = high + value;
}

/** Counts a value, and tells whether it is still to be added. */
function admit(cells: Cells, at: number, value: number | null, weight: number): value is number {
  if (value === null) return false;
  (cells[at + COUNT] as number) += weight;
  if (Number.isFinite(value)) return true;
  cells[at + NON_FINITE] = countNonFinite(cells[at + NON_FINITE] as Whole, value, weight);
  return false;
}

function mergeCounts(cells: Cells, at: number, other: Readonly<Cells>, from: number): void {
  (cells[at + COUNT] as number) += other[from + COUNT] as number;
  cells[at + NON_FINITE] = addTimes(cells[at + NON_FINITE] as Whole, other[from + NON_FINITE] as Whole, 1);
}

function finite(value: number): number {
  if (Number.isFinite(value)) return value;
  throw new SqlError('numeric_value_out_of_range', 'value out of range: overflow');
}

export function floatSum(position: number, returns: Type, isMean: boolean): Tally {
  return {
    blank: BLANK,
    isReversible: true,
    add(cells, at, row, weight) {
      const value = row[position] as number | null;
      if (!admit(cells, at, value, weight)) return;
      if (weight === 1 || weight === -1) addFinite(cells, at, value * weight);
      else addExact(cells, at + REST, times(toExact(value), toExact(weight)));
    },
    merge(cells, at, other, from) {
      mergeCounts(cells, at, other, from);
      addFinite(cells, at, other[from + HIGH] as number);
      if (other[from + LOW] !== 0) addFinite(cells, at, other[from + LOW] as number);
      if (other[from + REST] !== 0) addExact(cells, at + REST, exactAt(other, from + REST));
    },
    result(cells, at) {
      if (cells[at + COUNT] === 0) return null;
      if (cells[at + NON_FINITE] !== 0) return sumOfNonFinite(cells[at + NON_FINITE] as Whole);
      const high = cells[at + HIGH] as number;
      const low = cells[at + LOW] as number;
      const sum =
        cells[at + REST] === 0
          ? high + low
          : toNumber(plus(exactAt(cells, at + REST), plus(toExact(high), toExact(low))));
      if (isMean) return finite(sum) / (cells[at + COUNT] as number);
      return finite(returns === 'float4' ? Math.fround(sum) : sum);
    },
  };
}

export function floatVariance(position: number, { isSample, isRoot }: Spread): Tally {
  return {
    blank: BLANK,
    isReversible: true,
    add(cells, at, row, weight) {
      const value = row[position] as number | null;
      if (!admit(cells, at, value, weight)) return;
      const exact = toExact(value);
      const weighted = times(exact, toExact(weight));
      addExact(cells, at + SUM, weighted);
      addExact(cells, at + SQUARES, times(weighted, exact));
    },
    merge(cells, at, other, from) {
      mergeCounts(cells, at, other, from);
      addExact(cells, at + SUM, exactAt(other, from + SUM));
      addExact(cells, at + SQUARES, exactAt(other, from + SQUARES));
    },
    result(cells, at) {
      const count = cells[at + COUNT] as number;
      const freedom = isSample ? count - 1 : count;
      if (freedom <= 0) return null;
      if (cells[at + NON_FINITE] !== 0) return Number.NaN;
      const sum = exactAt(cells, at + SUM);
      const excess = plus(times(toExact(count), exactAt(cells, at + SQUARES)), times(sum, [-sum[0], sum[1]]));
      const variance = finite(toNumber(excess, count * freedom));
      return isRoot ? Math.sqrt(variance) : variance;
    },
  };
}
