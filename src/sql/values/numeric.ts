/**
 * Exact decimals, held as their text: '-1.50', 'NaN', 'Infinity' or '-Infinity'. There is no '-0'.
 * Short ones are computed in doubles, and the rest by decimal.js.
 */
import { createRequire } from 'node:module';
import type { Decimal } from 'decimal.js';
import { SqlError } from '../errors.js';
import { MAX_NUMERIC_DIGITS } from '../limits.js';
import { badInput, divisionByZero } from './failures.js';
import { compareFloats, DECIMAL, parseNonFinite } from './float.js';
import type { Modifier } from './types.js';

const ROUND_DOWN = 1;
const ROUND_HALF_UP = 4;
/** A double holds every integer of this many digits. */
const SHORT = 15;
const POWERS = Array.from({ length: SHORT + 1 }, (_, power) => Number(`1e${power}`));
const CANONICAL = /^(?:-(?=.*[1-9]))?(?:0|[1-9]\d*)(?:\.\d+)?$/;

let Exact: typeof Decimal | undefined;
let Bounded: typeof Decimal | undefined;

/** Its sums and products lose nothing. The library loads at the first use, as most workers have none. */
export function decimal(value: string | number): Decimal {
  Exact ??= (createRequire(import.meta.url)('decimal.js') as typeof Decimal).clone({ precision: 1e9 });
  return new Exact(value);
}

/** For a result that has no end. It is cut after `digits`, until this is next called. */
export function boundedDecimal(value: string | number, digits: number): Decimal {
  Bounded ??= (decimal(0).constructor as typeof Decimal).clone({ rounding: ROUND_DOWN });
  Bounded.set({ precision: Math.max(1, digits) });
  return new Bounded(value);
}

export function numericOverflow(): SqlError {
  const hint = `A numeric has at most ${MAX_NUMERIC_DIGITS} digits on each side of its point.`;
  return new SqlError('numeric_value_out_of_range', 'value overflows numeric format', { hint });
}

/** Rounds a half away from zero. */
export function fromDecimal(value: Decimal, scale: number): string {
  if (!value.isFinite()) return value.toString();
  if (value.e >= MAX_NUMERIC_DIGITS) throw numericOverflow();
  const places = Math.min(scale, MAX_NUMERIC_DIGITS);
  return value.toDecimalPlaces(places, ROUND_HALF_UP).toFixed(places);
}

export function isFiniteNumeric(value: string): boolean {
  return value.charCodeAt(value.length - 1) <= 57;
}

/** How many digits follow its point. */
export function scaleOf(value: string): number {
  const point = value.indexOf('.');
  return point < 0 ? 0 : value.length - point - 1;
}

/** -1, 0, 1 or NaN. */
export function signOfNumeric(value: string): number {
  if (value === 'NaN') return Number.NaN;
  return value[0] === '-' ? -1 : Number(/[^0.]/.test(value));
}

export function parseNumeric(text: string): string {
  if (text.length <= MAX_NUMERIC_DIGITS && CANONICAL.test(text)) return text;
  if (text.length > 4 * MAX_NUMERIC_DIGITS) throw numericOverflow();
  const trimmed = text.trim().replace(/(?<=\d)_(?=\d)/g, '');
  if (!DECIMAL.test(trimmed)) {
    const special = parseNonFinite(trimmed);
    if (special === undefined) throw badInput('numeric', text);
    return String(special);
  }
  const [digits, exponent = '0'] = trimmed.split(/e/i);
  const scale = Math.max(0, scaleOf(digits) - Number(exponent));
  if (scale > MAX_NUMERIC_DIGITS || Number(exponent) > 4 * MAX_NUMERIC_DIGITS) throw numericOverflow();
  return fromDecimal(decimal(trimmed), scale);
}

/** In units of its last place at `scale`. It is NaN if a double might not hold that exactly. */
function unitsOf(value: string, scale: number): number {
  if (value.length > SHORT || scale > SHORT) return Number.NaN;
  const units = Math.round(Number(value) * POWERS[scale]);
  return Math.abs(units) < 1e15 ? units : Number.NaN;
}

function fromUnits(units: number, scale: number): string {
  if (scale === 0) return String(units);
  const digits = String(Math.abs(units)).padStart(scale + 1, '0');
  return `${units < 0 ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

export function addNumeric(a: string, b: string): string {
  const scale = Math.max(scaleOf(a), scaleOf(b));
  const units = unitsOf(a, scale) + unitsOf(b, scale);
  return Number.isNaN(units) ? fromDecimal(decimal(a).plus(b), scale) : fromUnits(units, scale);
}

export function negateNumeric(value: string): string {
  if (value[0] === '-') return value.slice(1);
  return signOfNumeric(value) > 0 ? `-${value}` : value;
}

export function subtractNumeric(a: string, b: string): string {
  return addNumeric(a, negateNumeric(b));
}

export function multiplyNumeric(a: string, b: string): string {
  const [scaleA, scaleB] = [scaleOf(a), scaleOf(b)];
  const units = unitsOf(a, scaleA) * unitsOf(b, scaleB);
  if (Number.isSafeInteger(units)) return fromUnits(units, scaleA + scaleB);
  return fromDecimal(decimal(a).times(b), scaleA + scaleB);
}

/** PostgreSQL keeps digits in groups of four, and the scale of a quotient depends on the first group. */
export function firstGroupOf(value: Decimal): { weight: number; digits: number } {
  if (value.isZero()) return { weight: 0, digits: 0 };
  const weight = Math.floor(value.e / 4);
  const scaled = value.abs().times(`1e${-4 * weight}`);
  return { weight, digits: scaled.trunc().toNumber() };
}

/** The quotient has about 16 significant digits, and no smaller a scale than either side. */
export function divideNumeric(a: string, b: string): string {
  const [x, y] = [decimal(a), decimal(b)];
  if (y.isZero() && !x.isNaN()) throw divisionByZero();
  if (!x.isFinite() || !y.isFinite()) return fromDecimal(x.dividedBy(y), 0);
  const [top, bottom] = [firstGroupOf(x), firstGroupOf(y)];
  const weight = top.weight - bottom.weight - Number(top.digits <= bottom.digits);
  const scale = Math.min(Math.max(16 - 4 * weight, scaleOf(a), scaleOf(b)), MAX_NUMERIC_DIGITS);
  return fromDecimal(boundedDecimal(a, x.e - y.e + scale + 3).dividedBy(b), scale);
}

export function remainderNumeric(a: string, b: string): string {
  if (signOfNumeric(b) === 0 && a !== 'NaN') throw divisionByZero();
  return fromDecimal(decimal(a).modulo(b), Math.max(scaleOf(a), scaleOf(b)));
}

/** `scale` may be negative. `rounding` is a mode of decimal.js. */
export function roundNumeric(
  value: string,
  scale: number,
  rounding: Decimal.Rounding = ROUND_HALF_UP,
): string {
  if (scale === scaleOf(value) || !isFiniteNumeric(value)) return value;
  const places = Math.max(-MAX_NUMERIC_DIGITS - 1, Math.min(scale, MAX_NUMERIC_DIGITS));
  return fromDecimal(decimal(value).toNearest(`1e${-places}`, rounding), Math.max(places, 0));
}

/** As `numeric(precision, scale)` holds it. */
export function fitNumeric(value: string, [precision, scale = 0]: Modifier): string {
  const rounded = roundNumeric(value, scale);
  if (rounded === 'NaN' || Math.abs(Number(rounded)) < 10 ** (precision - scale - 1)) return rounded;
  const size = decimal(rounded).abs();
  if (size.lessThan(`1e${precision - scale}`)) return rounded;
  const hint = `A numeric(${precision}, ${scale}) must round to less than 10^${precision - scale}.`;
  throw new SqlError('numeric_value_out_of_range', 'numeric field overflow', { hint });
}

/** Without the zeros that end its fraction, so that equal values have equal texts. */
export function trimScale(value: string): string {
  if (!value.includes('.')) return value;
  let end = value.length;
  while (value[end - 1] === '0') end--;
  return value.slice(0, value[end - 1] === '.' ? end - 1 : end);
}

/** NaN equals itself, and is above everything else. */
export function compareNumerics(a: string, b: string): number {
  if (a === b) return 0;
  // Rounding to a double can make two values equal, but can't swap them.
  const order = compareFloats(Number(a), Number(b));
  return order !== 0 || (a.length <= SHORT && b.length <= SHORT) ? order : decimal(a).comparedTo(b);
}
