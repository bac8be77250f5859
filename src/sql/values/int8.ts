/** Exact 64-bit arithmetic. It is done in doubles for as long as they are exact, and never gives -0. */
import { divisionByZero, outOfRange } from './failures.js';

/** A number if it is a safe integer, and only otherwise a bigint. So `===` and `<` are right for two of them. */
export type Int8 = number | bigint;

const SAFE = Number.MAX_SAFE_INTEGER;
const BIG_SAFE = BigInt(SAFE);

export function toInt8(value: bigint): Int8 {
  if (value <= BIG_SAFE && value >= -BIG_SAFE) return Number(value);
  if (BigInt.asIntN(64, value) !== value) throw outOfRange('bigint');
  return value;
}

export function addInt8(a: Int8, b: Int8): Int8 {
  if (typeof a === 'number' && typeof b === 'number' && Math.abs(a + b) <= SAFE) return a + b;
  return toInt8(BigInt(a) + BigInt(b));
}

export function subtractInt8(a: Int8, b: Int8): Int8 {
  if (typeof a === 'number' && typeof b === 'number' && Math.abs(a - b) <= SAFE) return a - b;
  return toInt8(BigInt(a) - BigInt(b));
}

export function multiplyInt8(a: Int8, b: Int8): Int8 {
  if (typeof a === 'number' && typeof b === 'number' && Math.abs(a * b) <= SAFE) return a * b + 0;
  return toInt8(BigInt(a) * BigInt(b));
}

/** Towards zero. */
export function divideInt8(a: Int8, b: Int8): Int8 {
  if (b === 0) throw divisionByZero();
  if (typeof a === 'number' && typeof b === 'number') return Math.trunc(a / b) + 0;
  return toInt8(BigInt(a) / BigInt(b));
}

/** It has the sign of `a`. */
export function remainderInt8(a: Int8, b: Int8): Int8 {
  if (b === 0) throw divisionByZero();
  if (typeof a === 'number' && typeof b === 'number') return (a % b) + 0;
  return toInt8(BigInt(a) % BigInt(b));
}

/** The greatest `offset + n * size` that is not above `value`. `size` is positive. */
export function floorInt8(value: Int8, size: Int8, offset: Int8): Int8 {
  // `%` is slow for large numbers. The quotient of safe integers never rounds to a whole number that it is not.
  if (typeof value === 'number' && typeof size === 'number' && typeof offset === 'number') {
    if (size > 0 && Math.abs(value) + Math.abs(offset) + size <= SAFE)
      return Math.floor((value - offset) / size) * size + offset;
  }
  const past = remainderInt8(subtractInt8(value, offset), size);
  return subtractInt8(value, past < 0 ? addInt8(past, size) : past);
}

export function toInt4(value: Int8): number {
  if (value > 0x7fffffff || value < -0x80000000) throw outOfRange('integer');
  return Number(value) | 0;
}

export function toInt2(value: Int8): number {
  if (value > 0x7fff || value < -0x8000) throw outOfRange('smallint');
  return Number(value) | 0;
}
