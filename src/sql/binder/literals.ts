import { unsupported } from '../errors.js';
import { type Expression, literal } from '../expressions/expression.js';
import { toInt8 } from '../values/int8.js';
import { parseText } from '../values/text.js';
import type { Scope } from './scope.js';
import { apply } from './typing.js';

const SHORT_INTEGER = /^\d{1,9}$/;
const INTEGER = /^(\d{1,40}|0x[\da-f]+|0o[0-7]+|0b[01]+)$/i;

/** The first of int4, int8 and numeric that holds it. The sign counts, so -2147483648 is an int4. */
export function bindNumber(written: string, isNegative: boolean): Expression {
  // `0 - x` is never -0.
  if (SHORT_INTEGER.test(written)) return literal('int4', isNegative ? 0 - Number(written) : Number(written));
  const text = written.replaceAll('_', '');
  if (!INTEGER.test(text)) return literal('numeric', parseText('numeric', isNegative ? `-${text}` : text));
  const value = isNegative ? -BigInt(text) : BigInt(text);
  if (BigInt.asIntN(32, value) === value) return literal('int4', Number(value));
  if (BigInt.asIntN(64, value) === value) return literal('int8', toInt8(value));
  return literal('numeric', parseText('numeric', String(value)));
}

/** A unit says what a bare number counts, and drops all that is smaller than it. */
export function bindInterval(text: string, unit: string | undefined, scope: Scope): Expression {
  const interval = (whole: string): Expression => literal('interval', parseText('interval', whole));
  if (unit === undefined) return interval(text);
  if (unit.includes(' ')) throw unsupported(`INTERVAL … ${unit.toUpperCase()}`);
  if (/^\s*[+-]?\d+\s*$/.test(text)) return interval(`${text} ${unit}`);
  const whole = interval(/^\s*[+-]?[\d.]+\s*$/.test(text) ? `${text} ${unit}` : text);
  return unit === 'second' ? whole : apply('date_trunc', [literal('varchar', unit), whole], scope);
}
