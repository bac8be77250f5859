/** Sums and variances of numerics. They are kept as integers, in units of the largest scale so far. */
import { countNonFinite, sumOfNonFinite } from './non-finite.js';
import { scalar } from './scalar.js';
import type { Cells, Tally } from './tally.js';
import {
  addTimes,
  addToCount,
  decimalText,
  highestPlace,
  powerOfTen,
  scaleOf,
  unitsOf,
  type Whole,
} from './whole.js';

/** `AT_SCALE` counts the rows that have the scale `SCALE`, and `BELOW` those of each smaller one. */
const [COUNT, UNITS, SCALE, AT_SCALE, BELOW, NON_FINITE, WIDTH] = [0, 1, 2, 3, 4, 5, 6];
const BLANK: readonly number[] = new Array(WIDTH).fill(0);

function raiseScale(cells: Cells, at: number, scale: number): void {
  const old = cells[at + SCALE] as number;
  if (scale <= old) return;
  cells[at + UNITS] = addTimes(0, cells[at + UNITS] as Whole, powerOfTen(scale - old));
  const rows = cells[at + AT_SCALE] as number;
  if (rows !== 0) cells[at + BELOW] = addToCount(cells[at + BELOW] as Whole, old, rows);
  cells[at + SCALE] = scale;
  cells[at + AT_SCALE] = 0;
}

/** Adds `weight` times `units`, as the sum of `rows` rows of this `scale`. */
function addUnits(cells: Cells, at: number, units: Whole, scale: number, weight: number, rows: number): void {
  raiseScale(cells, at, scale);
  const gap = (cells[at + SCALE] as number) - scale;
  const scaled = gap === 0 ? units : addTimes(0, units, powerOfTen(gap));
  cells[at + UNITS] = addTimes(cells[at + UNITS] as Whole, scaled, weight);
  if (gap === 0) (cells[at + AT_SCALE] as number) += rows;
  else cells[at + BELOW] = addToCount(cells[at + BELOW] as Whole, scale, rows);
}

/** False if it is not finite. */
function addText(cells: Cells, at: number, text: string, weight: number): boolean {
  const isFiniteText = text[text.length - 1] <= '9';
  (cells[at + COUNT] as number) += weight;
  if (isFiniteText) addUnits(cells, at, unitsOf(text), scaleOf(text), weight, weight);
  else cells[at + NON_FINITE] = countNonFinite(cells[at + NON_FINITE] as Whole, Number(text), weight);
  return isFiniteText;
}

function merge(cells: Cells, at: number, other: Readonly<Cells>, from: number): void {
  const rows = other[from + AT_SCALE] as number;
  addUnits(cells, at, other[from + UNITS] as Whole, other[from + SCALE] as number, 1, rows);
  (cells[at + COUNT] as number) += other[from + COUNT] as number;
  cells[at + BELOW] = addTimes(cells[at + BELOW] as Whole, other[from + BELOW] as Whole, 1);
  cells[at + NON_FINITE] = addTimes(cells[at + NON_FINITE] as Whole, other[from + NON_FINITE] as Whole, 1);
}

/** With the largest scale of the rows that are there now. */
function totalOf(cells: Readonly<Cells>, at: number): [units: Whole, scale: number] {
  const units = cells[at + UNITS] as Whole;
  const kept = cells[at + SCALE] as number;
  if (cells[at + AT_SCALE] !== 0) return [units, kept];
  const scale = highestPlace(cells[at + BELOW] as Whole);
  return [BigInt(units) / BigInt(powerOfTen(kept - scale)), scale];
}

export function decimalSum(position: number, isMean: boolean): Tally {
  const divide = isMean ? scalar('/', 'numeric', 'numeric') : undefined;
  return {
    blank: BLANK,
    isReversible: true,
    add(cells, at, row, weight) {
      if (row[position] !== null) addText(cells, at, row[position] as string, weight);
    },
    merge,
    result(cells, at) {
      if (cells[at + COUNT] === 0) return null;
      if (cells[at + NON_FINITE] !== 0) return String(sumOfNonFinite(cells[at + NON_FINITE] as Whole));
      const sum = decimalText(...totalOf(cells, at));
      return divide ? divide([sum, String(cells[at + COUNT])]) : sum;
    },
  };
}

export interface Spread {
  readonly isSample: boolean;
  /** True for a standard deviation. */
  readonly isRoot: boolean;
}

/** Also of integers. Its cells are those of two sums: of the values, and of their squares. */
export function decimalVariance(position: number, { isSample, isRoot }: Spread): Tally {
  const divide = scalar('/', 'numeric', 'numeric');
  return {
    blank: [...BLANK, ...BLANK],
    isReversible: true,
    add(cells, at, row, weight) {
      if (row[position] === null) return;
      const text = String(row[position]);
      if (!addText(cells, at, text, weight)) return;
      const units = unitsOf(text);
      addUnits(cells, at + WIDTH, addTimes(0, units, units), 2 * scaleOf(text), weight, weight);
    },
    merge(cells, at, other, from) {
      merge(cells, at, other, from);
      merge(cells, at + WIDTH, other, from + WIDTH);
    },
    result(cells, at) {
      const count = BigInt(cells[at + COUNT] as number);
      const freedom = isSample ? count - 1n : count;
      if (freedom <= 0n) return null;
      if (cells[at + NON_FINITE] !== 0) return 'NaN';
      const sum = BigInt(totalOf(cells, at)[0]);
      const [squares, scale] = totalOf(cells, at + WIDTH);
      const excess = count * BigInt(squares) - sum * sum;
      if (excess === 0n) return '0';
      const variance = divide([decimalText(excess, scale), String(count * freedom)]) as string;
      return isRoot ? squareRoot(variance) : variance;
    },
  };
}

/** Rounded to the scale of `text`. */
function squareRoot(text: string): string {
  const scale = scaleOf(text);
  // Two more digits here give the root one more, to round by.
  const square = BigInt(unitsOf(text)) * 10n ** BigInt(scale + 2);
  let root = 1n << BigInt(square.toString(16).length * 2);
  while (root * root > square) root = (root + square / root) / 2n;
  return decimalText((root + 5n) / 10n, scale);
}
