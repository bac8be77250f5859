/**
 * Numbers that are added and multiplied with no rounding. A floating-point sum would keep the error
 * of every row that has ever been in it: after 1e20 has come and gone, 1e20 + 1 - 1e20 is 0.
 */

/** It stands for `units * 2 ** exponent`. */
export type Exact = readonly [units: bigint, exponent: number];

export const ZERO: Exact = [0n, 0];

/** More bits than a number has, and far fewer than make it overflow. */
const KEPT_BITS = 64;

/** `value` must be finite. */
export function toExact(value: number): Exact {
  let exponent = 0;
  let scaled = value;
  for (; !Number.isInteger(scaled); exponent -= 16) scaled *= 2 ** 16;
  return [BigInt(scaled), exponent];
}

export function plus(a: Exact, b: Exact): Exact {
  const exponent = Math.min(a[1], b[1]);
  const units = (a[0] << BigInt(a[1] - exponent)) + (b[0] << BigInt(b[1] - exponent));
  return units === 0n ? ZERO : [units, exponent];
}

export function times(a: Exact, b: Exact): Exact {
  return [a[0] * b[0], a[1] + b[1]];
}

/** The nearest number, divided by `divisor`. */
export function toNumber([units, exponent]: Exact, divisor = 1): number {
  if (units < 0n) return -toNumber([-units, exponent], divisor);
  const excess = Math.max(0, units.toString(16).length * 4 - KEPT_BITS);
  const kept = units >> BigInt(excess);
  // The lowest bit stands for all that were cut off, so that a near tie is rounded the right way.
  const rounded = Number(kept << BigInt(excess) === units ? kept : kept | 1n);
  // In two steps, because the power of two may be out of range where the result is not.
  const half = Math.trunc((exponent + excess) / 2);
  return (rounded / divisor) * 2 ** half * 2 ** (exponent + excess - half);
}
