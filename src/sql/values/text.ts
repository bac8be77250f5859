/** Values to and from text, as PostgreSQL reads and prints them in the zone UTC. */
import { SqlError } from '../errors.js';
import { itemsOf, joinArrayText, splitArrayText, toArray } from './array.js';
import { badInput, quoted } from './failures.js';
import { floatText, parseFloatText } from './float.js';
import { type Int8, toInt8 } from './int8.js';
import { intervalText, parseInterval } from './interval-text.js';
import { parseJson, toJsonb } from './jsonb.js';
import { parseNumeric } from './numeric.js';
import { dateText, parseDate, parseTimestamp, parseTimestamptz, timestampText } from './time-text.js';
import { displayName, elementOf } from './type-names.js';
import type { ScalarType, Type, Value } from './types.js';

const BITS = { int2: 16, int4: 32, int8: 64 };
const INTEGER = /^[+-]?(?:\d+(?:_\d+)*|0x(?:_?[\da-f])+|0o(?:_?[0-7])+|0b(?:_?[01])+)$/i;
const MAX_INTEGER_LENGTH = 256;

function parseInteger(type: keyof typeof BITS, text: string): Int8 {
  if (/^-?\d{1,15}$/.test(text) && Math.abs(Number(text)) < 2 ** (BITS[type] - 1)) return Number(text) + 0;
  const trimmed = text.trim();
  if (trimmed.length > MAX_INTEGER_LENGTH || !INTEGER.test(trimmed)) throw badInput(displayName(type), text);
  const size = BigInt(trimmed.replace(/[-+_]/g, ''));
  const value = trimmed[0] === '-' ? -size : size;
  if (BigInt.asIntN(BITS[type], value) === value) return toInt8(value);
  const reason = `value ${quoted(text)} is out of range for type ${displayName(type)}`;
  throw new SqlError('numeric_value_out_of_range', reason);
}

function parseBoolean(text: string): boolean {
  const word = text.trim().toLowerCase();
  if (/^(t|tr|tru|true|y|ye|yes|on|1)$/.test(word)) return true;
  if (/^(f|fa|fal|fals|false|n|no|of|off|0)$/.test(word)) return false;
  throw badInput('boolean', text);
}

export function parseText(type: Type, text: string): Value {
  switch (type) {
    case 'varchar':
    case 'unknown':
      return text;
    case 'boolean':
      return parseBoolean(text);
    case 'int2':
    case 'int4':
    case 'int8':
      return parseInteger(type, text);
    case 'float4':
    case 'float8':
      return parseFloatText(type, text);
    case 'numeric':
      return parseNumeric(text);
    case 'date':
      return parseDate(text);
    case 'timestamp':
      return parseTimestamp(text);
    case 'timestamptz':
      return parseTimestamptz(text);
    case 'interval':
      return parseInterval(text);
    case 'jsonb':
      return toJsonb(parseJson(text));
    default: {
      const element = elementOf(type) as ScalarType;
      return toArray(splitArrayText(text).map((item) => (item === null ? null : parseText(element, item))));
    }
  }
}

/** `value` is not NULL. */
export function toText(type: Type, value: Value): string {
  switch (type) {
    case 'boolean':
      return value ? 't' : 'f';
    case 'float4':
    case 'float8':
      return floatText(type, value as number);
    case 'date':
      return dateText(value as number);
    case 'timestamp':
      return timestampText(value as Int8);
    case 'timestamptz':
      return timestampText(value as Int8, '+00');
    case 'interval':
      return intervalText(value as string);
    default: {
      const element = elementOf(type);
      if (!element) return String(value);
      return joinArrayText(
        itemsOf(value as string).map((item) => (item === null ? null : toText(element, item))),
      );
    }
  }
}
