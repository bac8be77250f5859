/** Integers of any size. One is a number while it is safe, so that everyday sums need no bigint. */
export type Whole = number | bigint;

const MAX_SAFE = Number.MAX_SAFE_INTEGER;

export function toWhole(value: bigint): Whole {
  return value >= -MAX_SAFE && value <= MAX_SAFE ? Number(value) : value;
}

/** `sum + value * weight`. */
export function addTimes(sum: Whole, value: Whole, weight: Whole): Whole {
  if (typeof sum === 'number' && typeof value === 'number' && typeof weight === 'number') {
    const product = value * weight;
    const total = sum + product;
    if (Math.abs(product) <= MAX_SAFE && Math.abs(total) <= MAX_SAFE) return total;
  }
  return toWhole(BigInt(sum) + BigInt(value) * BigInt(weight));
}

export function powerOfTen(exponent: number): Whole {
  return exponent <= 15 ? 10 ** exponent : 10n ** BigInt(exponent);
}

/** The text of the numeric `units / 10 ** scale`. */
export function decimalText(units: Whole, scale: number): string {
  if (scale === 0) return String(units);
  const digits = String(units < 0 ? -units : units).padStart(scale + 1, '0');
  return `${units < 0 ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

/** Of the text of a finite numeric. */
export function scaleOf(text: string): number {
  const point = text.indexOf('.');
  return point < 0 ? 0 : text.length - point - 1;
}

/** The digits of a finite numeric, without its point. */
export function unitsOf(text: string): Whole {
  const digits = text.replace('.', '');
  return digits.length <= 15 ? Number(digits) : toWhole(BigInt(digits));
}

/** Several counts fit in one integer, as its digits in this base. Adding two such integers adds each count. */
const COUNT_BITS = 64;

export function addToCount(counts: Whole, place: number, weight: number): Whole {
  return toWhole(BigInt(counts) + (BigInt(weight) << BigInt(place * COUNT_BITS)));
}

/** The highest place whose count is not 0. No count may be negative. */
export function highestPlace(counts: Whole): number {
  return Math.floor((counts.toString(16).length - 1) / (COUNT_BITS / 4));
}

export function hasCount(counts: Whole, place: number): boolean {
  return BigInt.asUintN(COUNT_BITS, BigInt(counts) >> BigInt(place * COUNT_BITS)) !== 0n;
}
