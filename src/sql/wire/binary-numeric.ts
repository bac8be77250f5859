/** A numeric in binary: digits in base 10,000, the power of the first, a sign, and the number of decimals. */
import { SqlError } from '../errors.js';
import { MAX_NUMERIC_DIGITS } from '../limits.js';
import { numericOverflow } from '../values/numeric.js';
import type { Body } from './body.js';
import type { Writer } from './writer.js';

const NEGATIVE = 0x4000;
const SPECIALS = new Map([
  ['NaN', 0xc000],
  ['Infinity', 0xd000],
  ['-Infinity', 0xf000],
]);
const MAX_SCALE = 0x3fff;

export function writeNumeric(out: Writer, text: string): void {
  const special = SPECIALS.get(text);
  const [whole, fraction = ''] = special ? [''] : text.replace('-', '').split('.');
  const wholeCount = Math.ceil(whole.length / 4);
  const padded =
    whole.padStart(4 * wholeCount, '0') + fraction.padEnd(4 * Math.ceil(fraction.length / 4), '0');
  const all = (padded.match(/.{4}/g) ?? []).map(Number);
  while (all.at(-1) === 0) all.pop();
  const first = all.findIndex((digit) => digit !== 0);
  const digits = all.slice(first);
  out.int16(digits.length).int16(first < 0 ? 0 : wholeCount - 1 - first);
  out.int16(special ?? (text.startsWith('-') ? NEGATIVE : 0)).int16(fraction.length);
  for (const digit of digits) out.int16(digit);
}

/** Gives its text. Digits past its scale are cut off. */
export function readNumeric(body: Body): string {
  const [count, weight, sign, scale] = [body.uint16(), body.int16(), body.uint16(), body.uint16()];
  const digits = Array.from({ length: count }, () => body.uint16());
  for (const [text, code] of SPECIALS) if (sign === code) return text;
  if ((sign !== 0 && sign !== NEGATIVE) || scale > MAX_SCALE || digits.some((digit) => digit > 9999)) {
    throw new SqlError('invalid_binary_representation', 'a binary numeric has a wrong sign, scale or digit');
  }
  if (Math.max(4 * weight, scale) > MAX_NUMERIC_DIGITS) throw numericOverflow();
  const run = (from: number, length: number): string =>
    Array.from({ length }, (_, i) => String(digits[from + i] ?? 0).padStart(4, '0')).join('');
  const whole = weight < 0 ? '0' : run(0, weight + 1);
  const fraction = run(weight + 1, Math.ceil(scale / 4)).slice(0, scale);
  return `${sign === NEGATIVE ? '-' : ''}${whole}${scale > 0 ? '.' : ''}${fraction}`;
}
