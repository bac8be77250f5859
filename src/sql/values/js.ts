/** Values to and from what a JavaScript program holds. */
import { messageOf, show } from '../../core/errors.js';
import { SqlError } from '../errors.js';
import { itemsOf, toArray } from './array.js';
import { DAY, dateOf, timeOfDay, toDate, toTimestamp } from './calendar.js';
import { outOfRange } from './failures.js';
import { shortestFloat4, toFloat4 } from './float.js';
import { type Int8, toInt2, toInt4, toInt8 } from './int8.js';
import { intervalText } from './interval-text.js';
import { checkJsonDepth, type Json, JsonNumber, toJsonb } from './jsonb.js';
import { parseNumeric } from './numeric.js';
import { parseText } from './text.js';
import { displayName, elementOf } from './type-names.js';
import type { ScalarType, Type, Value } from './types.js';

const DAY_MS = DAY / 1000;

function toJsDate(time: Int8): Date {
  return new Date(dateOf(time) * DAY_MS + Math.floor(timeOfDay(time) / 1000));
}

const TO_JS: Partial<Record<Type, (value: never) => unknown>> = {
  int8: BigInt,
  float4: shortestFloat4,
  date: (days: number) => new Date(days * DAY_MS),
  timestamp: toJsDate,
  timestamptz: toJsDate,
  interval: intervalText,
  jsonb: (text: string) => JSON.parse(text),
};

export function toJs(type: Type): (value: Value) => unknown {
  const element = elementOf(type);
  if (element) {
    const convertItem = toJs(element);
    return (value) => (value === null ? null : itemsOf(value as string).map(convertItem));
  }
  const convert = TO_JS[type];
  return convert ? (value) => (value === null ? null : convert(value as never)) : (value) => value;
}

/** Gives `undefined` for what it can't take. It is never given a string. */
type Reader = (given: unknown) => Value | undefined;

function integerOf(given: unknown, fit: (value: Int8) => Int8): Int8 | undefined {
  if (Number.isSafeInteger(given)) return fit((given as number) + 0);
  if (typeof given === 'bigint') return fit(toInt8(given));
  // A larger number has been rounded already.
  if (Number.isInteger(given) && Math.abs(given as number) >= 2 ** 63) throw outOfRange('bigint');
  return undefined;
}

function isNumber(given: unknown): given is number | bigint {
  return typeof given === 'number' || typeof given === 'bigint';
}

function timeOf(given: unknown): Int8 | undefined {
  const ms = given instanceof Date || isNumber(given) ? Number(given) : Number.NaN;
  if (!Number.isFinite(ms)) return undefined;
  const days = Math.floor(ms / DAY_MS);
  return toTimestamp(days, Math.round((ms - days * DAY_MS) * 1000));
}

/** As `JSON.stringify` sees it, except that a bigint is a number. */
function jsonOf(given: unknown, depth: number): Json | undefined {
  const plain = (given as { toJSON?(): unknown } | null)?.toJSON?.() ?? given;
  if (plain === null || typeof plain === 'string' || typeof plain === 'boolean') return plain;
  if (typeof plain === 'number' && !Number.isFinite(plain)) return null;
  if (isNumber(plain)) return new JsonNumber(parseNumeric(String(plain)));
  if (typeof plain !== 'object') return undefined;
  checkJsonDepth(depth);
  if (Array.isArray(plain)) return Array.from(plain, (item) => jsonOf(item, depth + 1) ?? null);
  const entries = Object.entries(plain).map(([key, item]) => [key, jsonOf(item, depth + 1)]);
  return new Map(entries.filter((entry): entry is [string, Json] => entry[1] !== undefined));
}

/** The jsonb of a JavaScript value. Unlike `fromJs`, it takes a string as a JSON string, and not as JSON text. */
export function jsonbOfJs(given: unknown): string | undefined {
  try {
    const json = jsonOf(given, 0);
    return json === undefined ? undefined : toJsonb(json);
  } catch (cause) {
    throw cause instanceof SqlError ? cause : new SqlError('data_exception', messageOf(cause), { cause });
  }
}

const READERS: Readonly<Record<ScalarType, Reader>> = {
  boolean: (given) => (typeof given === 'boolean' ? given : undefined),
  int2: (given) => integerOf(given, toInt2),
  int4: (given) => integerOf(given, toInt4),
  int8: (given) => integerOf(given, (value) => value),
  float4: (given) => (isNumber(given) ? toFloat4(Number(given)) : undefined),
  float8: (given) => (isNumber(given) ? Number(given) : undefined),
  numeric: (given) => (isNumber(given) ? parseNumeric(String(given)) : undefined),
  varchar(given) {
    if (given instanceof Date) return given.toJSON() ?? undefined;
    return isNumber(given) || typeof given === 'boolean' ? String(given) : undefined;
  },
  date(given) {
    const time = timeOf(given);
    return time === undefined ? undefined : toDate(dateOf(time));
  },
  timestamp: timeOf,
  timestamptz: timeOf,
  interval: () => undefined,
  jsonb: jsonbOfJs,
};

function readerOf(type: Type): Reader {
  const element = elementOf(type);
  if (!element) return READERS[type === 'unknown' ? 'varchar' : (type as ScalarType)];
  const readItem = fromJs(element);
  return (given) => (Array.isArray(given) ? toArray(Array.from(given, readItem)) : undefined);
}

/** A string is read as the type's text. A number for a time counts milliseconds since 1970. */
export function fromJs(type: Type): (given: unknown) => Value {
  const read = readerOf(type);
  return (given) => {
    if (given === null || given === undefined) return null;
    const value = typeof given === 'string' ? parseText(type, given) : read(given);
    if (value !== undefined) return value;
    const hint =
      type === 'int8' && Number.isInteger(given) ? 'Past 2^53, give it as a bigint or a string.' : undefined;
    const reason = `invalid input for type ${displayName(type)}: ${show(given)}`;
    throw new SqlError('invalid_text_representation', reason, { hint });
  };
}
