/** The text and the rounding of float4 and float8. */
import { SqlError } from '../errors.js';
import { badInput, quoted } from './failures.js';

/** Digits with an optional point and exponent. */
export const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;

/** NaN or an infinity, if the text spells one. */
export function parseNonFinite(text: string): number | undefined {
  if (/^nan$/i.test(text)) return Number.NaN;
  if (/^[+-]?inf(inity)?$/i.test(text)) return text[0] === '-' ? -Infinity : Infinity;
  return undefined;
}

export function parseFloatText(type: 'float4' | 'float8', text: string): number {
  const name = type === 'float4' ? 'real' : 'double precision';
  const trimmed = text.trim();
  if (!DECIMAL.test(trimmed)) {
    const special = parseNonFinite(trimmed);
    if (special === undefined) throw badInput(name, text);
    return special;
  }
  const value = type === 'float4' ? Math.fround(Number(trimmed)) : Number(trimmed);
  if (!Number.isFinite(value) || (value === 0 && /^[^e]*[1-9]/i.test(trimmed))) {
    throw new SqlError('numeric_value_out_of_range', `${quoted(text)} is out of range for type ${name}`);
  }
  return value;
}

/** The double with the fewest digits that is nearer to this float4 than to any other. */
export function shortestFloat4(value: number): number {
  if (value === 0 || !Number.isFinite(value)) return value;
  for (let digits = 1; digits < 9; digits++) {
    const short = Number(value.toPrecision(digits));
    const mirrored = 2 * short - value;
    const isHalfway = short !== value && Math.fround(mirrored) === mirrored;
    if (Math.fround(short) === value && !isHalfway) return short;
  }
  return Number(value.toPrecision(9));
}

/** JavaScript may print a large double as a decimal that is halfway to the next, and PostgreSQL does not. */
function exponentialOfLarge(value: number): string {
  for (let text = value.toExponential(); ; ) {
    const [mantissa, exponent] = text.split('e');
    const places = mantissa.split('.')[1]?.length ?? 0;
    if (places >= 16) return text;
    const printed = BigInt(mantissa.replace('.', '')) * 10n ** BigInt(Number(exponent) - places);
    const mirrored = 2n * printed - BigInt(value);
    const isHalfway = printed !== BigInt(value) && mirrored === BigInt(Number(mirrored));
    if (Number(text) === value && !isHalfway) return text;
    text = value.toExponential(places + 1);
  }
}

export function floatText(type: 'float4' | 'float8', value: number): string {
  if (value === 0) return Object.is(value, -0) ? '-0' : '0';
  if (!Number.isFinite(value)) return String(value);
  const short = type === 'float4' ? shortestFloat4(value) : value;
  const size = Math.abs(short);
  if (size >= 1e-4 && size < (type === 'float4' ? 1e6 : 1e15)) return String(short);
  if (type === 'float8' && size > 2 ** 53 && size < 1e40) return exponentialOfLarge(value);
  return short.toExponential().replace(/e([+-])(\d)$/, 'e$10$2');
}

export function floatOutOfRange(way: 'overflow' | 'underflow'): SqlError {
  return new SqlError('numeric_value_out_of_range', `value out of range: ${way}`);
}

export function toFloat4(value: number): number {
  const rounded = Math.fround(value);
  if (!Number.isFinite(rounded) && Number.isFinite(value)) throw floatOutOfRange('overflow');
  if (rounded === 0 && value !== 0) throw floatOutOfRange('underflow');
  return rounded;
}

/** To the nearest integer, and a half to the even one. */
export function roundToEven(value: number): number {
  const rounded = Math.round(value);
  return rounded - value === 0.5 && rounded % 2 !== 0 ? rounded - 1 : rounded;
}

/** NaN equals itself, and is above everything else. */
export function compareFloats(a: number, b: number): number {
  if (a < b) return -1;
  if (a > b) return 1;
  return a === b ? 0 : Number(Number.isNaN(a)) - Number(Number.isNaN(b));
}
