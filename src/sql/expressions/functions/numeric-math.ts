/** The mathematical functions of numeric. A result with no end gets about 16 significant digits. */
import type { Decimal } from 'decimal.js';
import { SqlError } from '../../errors.js';
import { MAX_NUMERIC_DIGITS } from '../../limits.js';
import { divisionByZero } from '../../values/failures.js';
import {
  boundedDecimal,
  compareNumerics,
  decimal,
  firstGroupOf,
  fromDecimal,
  isFiniteNumeric,
  numericOverflow,
  roundNumeric,
  scaleOf,
  signOfNumeric,
  trimScale,
} from '../../values/numeric.js';
import { type Overload, overload, SAFE, withOptional } from '../overload.js';
import { bucketOf, checkLogarithm, checkPower, checkRoot, floatPower } from './float-math.js';

const SIGNIFICANT_DIGITS = 16;
const GUARD_DIGITS = 12;
/** The cost of a logarithm grows steeply with its digits. */
const MAX_WORKING_DIGITS = 500;
/** The modes of decimal.js. */
const ROUNDINGS = { trunc: 1, ceil: 2, floor: 3, round: 4 } as const;

/** `weight` is about the power of ten of the result. The scale is no less than that of any of `args`. */
function approximate(args: readonly string[], weight: number, compute: (first: Decimal) => Decimal): string {
  if (weight >= MAX_NUMERIC_DIGITS) throw numericOverflow();
  const scale = Math.min(
    Math.max(SIGNIFICANT_DIGITS - Math.trunc(weight), ...args.map(scaleOf)),
    MAX_NUMERIC_DIGITS,
  );
  if (weight < -MAX_NUMERIC_DIGITS - 2) return roundNumeric('0', scale);
  const digits = Math.ceil(weight) + scale + GUARD_DIGITS;
  if (digits > MAX_WORKING_DIGITS) {
    throw new SqlError(
      'program_limit_exceeded',
      `this result would need more than ${MAX_WORKING_DIGITS} digits`,
    );
  }
  return fromDecimal(compute(boundedDecimal(args[0], digits)), scale);
}

/** A double's worth of the logarithm of its size, even where it is too large or too near 1 for a double. */
function roughLn(value: string): number {
  const size = decimal(value).abs();
  if (Math.abs(size.e) > 300) return size.e * Math.LN10 + Math.log(size.times(`1e${-size.e}`).toNumber());
  return size.e === 0 || size.e === -1 ? Math.log1p(size.minus(1).toNumber()) : Math.log(size.toNumber());
}

function weightOfLn(value: string): number {
  const distance = decimal(value).minus(1).abs();
  return distance.lessThanOrEqualTo('0.1') ? distance.e : Math.trunc(Math.log10(Math.abs(roughLn(value))));
}

function sqrt(value: string): string {
  checkRoot(signOfNumeric(value));
  if (!isFiniteNumeric(value)) return value;
  return approximate([value], firstGroupOf(decimal(value)).weight * 2 + 1, (x) => x.sqrt());
}

function exp(value: string): string {
  if (!isFiniteNumeric(value)) return value === '-Infinity' ? '0' : value;
  return approximate([value], Number(value) * Math.LOG10E, (x) => x.exp());
}

function ln(value: string): string {
  checkLogarithm(signOfNumeric(value));
  return isFiniteNumeric(value) ? approximate([value], weightOfLn(value), (x) => x.ln()) : value;
}

function log(base: string, value: string): string {
  if (base === 'NaN' || value === 'NaN') return 'NaN';
  checkLogarithm(Math.min(signOfNumeric(base), signOfNumeric(value)));
  if (!isFiniteNumeric(base)) return isFiniteNumeric(value) ? '0' : 'NaN';
  if (!isFiniteNumeric(value)) return value;
  if (trimScale(base) === '1') throw divisionByZero();
  const quotient = (x: Decimal) => x.log(base);
  return approximate([value, base], weightOfLn(value) - weightOfLn(base), quotient);
}

function power(base: string, exponent: string): string {
  if (!isFiniteNumeric(base) || !isFiniteNumeric(exponent))
    return String(floatPower(Number(base), Number(exponent)));
  checkPower(signOfNumeric(base), signOfNumeric(exponent), scaleOf(trimScale(exponent)) === 0);
  if (signOfNumeric(base) === 0 && (Number(exponent) | 0) !== Number(exponent))
    return roundNumeric('0', SIGNIFICANT_DIGITS);
  const weight = signOfNumeric(base) === 0 ? 0 : roughLn(base) * Math.LOG10E * Number(exponent) || 0;
  return approximate([base, exponent], weight, (x) => x.pow(exponent));
}

function div(a: string, b: string): string {
  if (signOfNumeric(b) === 0 && a !== 'NaN') throw divisionByZero();
  return fromDecimal(decimal(a).dividedToIntegerBy(b), 0);
}

function numericBucket(value: string, low: string, high: string, count: number): number {
  const all = [value, low, high];
  const share = () =>
    decimal(value).minus(low).times(count).dividedToIntegerBy(decimal(high).minus(low)).toNumber();
  const rough = all.map((each) => (isFiniteNumeric(each) ? 0 : Number(each)));
  return bucketOf(rough, count, (a, b) => compareNumerics(all[a], all[b]), share);
}

function rounder(name: keyof typeof ROUNDINGS): (value: string, scale?: number) => string {
  return (value, scale = 0) => roundNumeric(value, scale, ROUNDINGS[name]);
}

const ONE = ['numeric'] as const;
const TWO = ['numeric', 'numeric'] as const;

export const NUMERIC_MATH: readonly Overload[] = [
  ...withOptional(1, overload('round', ['numeric', 'int4'], 'numeric', rounder('round'))),
  ...withOptional(1, overload('trunc', ['numeric', 'int4'], 'numeric', rounder('trunc'))),
  overload('ceil', ONE, 'numeric', rounder('ceil')),
  overload('floor', ONE, 'numeric', rounder('floor')),
  overload('sign', ONE, 'numeric', (value) => String(signOfNumeric(value)), SAFE),
  overload('scale', ONE, 'int4', (value) => (isFiniteNumeric(value) ? scaleOf(value) : null), SAFE),
  overload('trim_scale', ONE, 'numeric', trimScale, SAFE),
  overload('div', TWO, 'numeric', div),
  overload('sqrt', ONE, 'numeric', sqrt),
  overload('exp', ONE, 'numeric', exp),
  overload('ln', ONE, 'numeric', ln),
  overload('log', ONE, 'numeric', (value) => log('10', value)),
  overload('log', TWO, 'numeric', log),
  overload('power', TWO, 'numeric', power),
  overload('width_bucket', [...TWO, 'numeric', 'int4'], 'int4', numericBucket),
];
