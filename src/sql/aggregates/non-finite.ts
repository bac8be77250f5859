/** NaN and the infinities are counted apart from a sum, so that it recovers when they have gone. */
import { addToCount, hasCount, type Whole } from './whole.js';

const [PLUS, MINUS, NAN] = [0, 1, 2];

export function countNonFinite(counts: Whole, value: number, weight: number): Whole {
  return addToCount(counts, value > 0 ? PLUS : value < 0 ? MINUS : NAN, weight);
}

/** What they add up to. There must be some. */
export function sumOfNonFinite(counts: Whole): number {
  if (hasCount(counts, NAN)) return Number.NaN;
  return (hasCount(counts, PLUS) ? Infinity : 0) - (hasCount(counts, MINUS) ? Infinity : 0);
}
