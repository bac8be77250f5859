/** The mathematical functions of float8, and those of integers. */
import { SqlError } from '../../errors.js';
import { floatOutOfRange, roundToEven } from '../../values/float.js';
import {
  divideInt8,
  type Int8,
  multiplyInt8,
  remainderInt8,
  subtractInt8,
  toInt4,
} from '../../values/int8.js';
import { type Overload, overload, SAFE } from '../overload.js';
import { FIT_INTEGER } from './arithmetic.js';

const RADIANS_IN_DEGREE = Math.PI / 180;

export function checkLogarithm(sign: number): void {
  if (!(sign <= 0)) return;
  const what = sign === 0 ? 'zero' : 'a negative number';
  throw new SqlError('invalid_argument_for_logarithm', `cannot take logarithm of ${what}`);
}

export function checkRoot(sign: number): void {
  if (sign < 0)
    throw new SqlError('invalid_argument_for_power_function', 'cannot take square root of a negative number');
}

export function checkPower(baseSign: number, exponentSign: number, isWhole: boolean): void {
  if (baseSign === 0 && exponentSign < 0) {
    throw new SqlError('invalid_argument_for_power_function', 'zero raised to a negative power is undefined');
  }
  if (baseSign < 0 && !isWhole) {
    const reason = 'a negative number raised to a non-integer power yields a complex result';
    throw new SqlError('invalid_argument_for_power_function', reason);
  }
}

/** The result of finite arguments is finite, and is zero only where `canBeZero`. */
function checked(result: number, args: readonly number[], canBeZero: boolean): number {
  if (!args.every(Number.isFinite)) return result;
  if (!Number.isFinite(result)) throw floatOutOfRange('overflow');
  if (result === 0 && !canBeZero) throw floatOutOfRange('underflow');
  return result;
}

export function floatPower(base: number, exponent: number): number {
  if (base === 1 || (base === -1 && Math.abs(exponent) === Infinity)) return 1;
  if (Number.isNaN(exponent)) return exponent;
  checkPower(base, exponent, Math.floor(exponent) === exponent);
  // V8 is off in the last digit for some powers of ten.
  const result =
    base === 10 && Number.isInteger(exponent) && Math.abs(exponent) < 400
      ? Number(`1e${exponent}`)
      : base ** exponent;
  return checked(result, [base, exponent], base === 0);
}

function withDomain(run: (x: number) => number): (x: number) => number {
  return (x) => {
    const result = run(x);
    if (Number.isNaN(result) && !Number.isNaN(x))
      throw new SqlError('numeric_value_out_of_range', 'input is out of range');
    return result;
  };
}

function after(check: (x: number) => void, run: (x: number) => number): (x: number) => number {
  return (x) => {
    check(x);
    return run(x);
  };
}

function badBuckets(reason: string): SqlError {
  return new SqlError('invalid_argument_for_width_bucket_function', reason);
}

/**
 * `compare` takes places in the first argument. The ends are in either order, and `share` gives how
 * many whole buckets lie between `low` and the value.
 */
export function bucketOf(
  [value, low, high]: readonly number[],
  count: number,
  compare: (a: 0 | 1 | 2, b: 0 | 1 | 2) => number,
  share: () => number,
): number {
  if (count <= 0) throw badBuckets('count must be greater than zero');
  if (!Number.isFinite(low) || !Number.isFinite(high))
    throw badBuckets('lower and upper bounds must be finite');
  const direction = compare(2, 1);
  if (direction === 0) throw badBuckets('lower bound cannot equal upper bound');
  if (Number.isNaN(value)) return direction > 0 ? toInt4(count + 1) : 0;
  if (compare(0, 1) * direction < 0) return 0;
  return compare(0, 2) * direction >= 0 ? toInt4(count + 1) : Math.min(share(), count - 1) + 1;
}

function floatBucket(value: number, low: number, high: number, count: number): number {
  const all = [value, low, high];
  // Halves keep the differences finite.
  const scale = Number.isFinite(high - low) ? 1 : 0.5;
  const share = () => Math.floor(count * ((value * scale - low * scale) / (high * scale - low * scale)));
  return bucketOf(all, count, (a, b) => Math.sign(all[a] - all[b]), share);
}

const absolute = (value: Int8) => (value < 0 ? subtractInt8(0, value) : value);

function gcd(a: Int8, b: Int8): Int8 {
  return b === 0 ? absolute(a) : gcd(b, remainderInt8(a, b));
}

function lcm(a: Int8, b: Int8): Int8 {
  return a === 0 || b === 0 ? 0 : absolute(multiplyInt8(divideInt8(a, gcd(a, b)), b));
}

const { cbrt, ceil, floor, trunc, atan, sinh, cosh, tanh, asinh, sin, cos, tan, asin, acos, acosh, atanh } =
  Math;
const TOTAL = {
  cbrt,
  ceil,
  floor,
  trunc,
  atan,
  sinh,
  cosh,
  tanh,
  asinh,
  round: roundToEven,
  sign: (x: number) => Math.sign(x) || 0,
};
const BOUNDED = { sin, cos, tan, asin, acos, acosh, atanh, cot: (x: number) => 1 / tan(x) };
const CHECKED = {
  sqrt: after(checkRoot, Math.sqrt),
  ln: after(checkLogarithm, Math.log),
  log: after(checkLogarithm, Math.log10),
  exp: (x: number) => checked(x === 1 ? Math.E : Math.exp(x), [x], false),
  degrees: (x: number) => checked(x / RADIANS_IN_DEGREE, [x], x === 0),
  radians: (x: number) => checked(x * RADIANS_IN_DEGREE, [x], x === 0),
};

export const FLOAT_MATH: readonly Overload[] = [
  ...Object.entries(TOTAL).map(([name, run]) => overload(name, ['float8'], 'float8', run, SAFE)),
  ...Object.entries(BOUNDED).map(([name, run]) => overload(name, ['float8'], 'float8', withDomain(run))),
  ...Object.entries(CHECKED).map(([name, run]) => overload(name, ['float8'], 'float8', run)),
  overload('atan2', ['float8', 'float8'], 'float8', Math.atan2, SAFE),
  overload('power', ['float8', 'float8'], 'float8', floatPower),
  overload('pi', [], 'float8', () => Math.PI, SAFE),
  overload('random', [], 'float8', Math.random, { isSafe: true, isVolatile: true }),
  overload('width_bucket', ['float8', 'float8', 'float8', 'int4'], 'int4', floatBucket),
  ...(['int4', 'int8'] as const).flatMap((type) => [
    overload('gcd', [type, type], type, (a, b) => FIT_INTEGER[type](gcd(a, b))),
    overload('lcm', [type, type], type, (a, b) => FIT_INTEGER[type](lcm(a, b))),
  ]),
];
