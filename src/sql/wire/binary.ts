/** Values in PostgreSQL's binary format. */
import { SqlError, unsupported } from '../errors.js';
import { JSON_OID, oidOf, typeOfOid } from '../pg-catalog/type-oids.js';
import { itemsOf, toArray } from '../values/array.js';
import { DAY, toDate, toTimestamp } from '../values/calendar.js';
import { toInt8 } from '../values/int8.js';
import { partsOfInterval, toInterval } from '../values/interval.js';
import { parseText } from '../values/text.js';
import { displayName, elementOf } from '../values/type-names.js';
import type { ScalarType, Type, Value } from '../values/types.js';
import { readNumeric, writeNumeric } from './binary-numeric.js';
import { Body, decodeText } from './body.js';
import type { Writer } from './writer.js';

interface Codec {
  write(out: Writer, value: Value): unknown;
  read(body: Body, oid: number): Value;
}

const JSONB_VERSION = 1;

/** PostgreSQL counts from the year 2000. */
const DAYS_TO_2000 = 10_957;
const MICROS_TO_2000 = BigInt(DAYS_TO_2000) * BigInt(DAY);

const timestamp: Codec = {
  write: (out, value) => out.int64(BigInt(value as number) - MICROS_TO_2000),
  read(body) {
    const [micros, day] = [body.int64() + MICROS_TO_2000, BigInt(DAY)];
    return toTimestamp(Number(micros / day), Number(micros % day));
  },
};

const CODECS: Readonly<Record<ScalarType, Codec>> = {
  boolean: { write: (out, value) => out.byte(value ? 1 : 0), read: (body) => body.byte() !== 0 },
  int2: { write: (out, value) => out.int16(value as number), read: (body) => body.int16() },
  int4: { write: (out, value) => out.int32(value as number), read: (body) => body.int32() },
  int8: { write: (out, value) => out.int64(BigInt(value as number)), read: (body) => toInt8(body.int64()) },
  float4: {
    write: (out, value) => out.float32(value as number),
    read: (body) => body.bytes(4).readFloatBE(),
  },
  float8: {
    write: (out, value) => out.float64(value as number),
    read: (body) => body.bytes(8).readDoubleBE(),
  },
  numeric: {
    write: (out, value) => writeNumeric(out, value as string),
    read: (body) => parseText('numeric', readNumeric(body)),
  },
  varchar: { write: (out, value) => out.text(value as string), read: (body) => decodeText(body.rest()) },
  date: {
    write: (out, value) => out.int32((value as number) - DAYS_TO_2000),
    read: (body) => toDate(body.int32() + DAYS_TO_2000),
  },
  timestamp,
  timestamptz: timestamp,
  interval: {
    write(out, value) {
      const { months, days, micros } = partsOfInterval(value as string);
      out.int64(BigInt(micros)).int32(days).int32(months);
    },
    read: (body) => toInterval({ micros: Number(body.int64()), days: body.int32(), months: body.int32() }),
  },
  jsonb: {
    write: (out, value) => out.byte(JSONB_VERSION).text(value as string),
    read(body, oid) {
      if (oid !== JSON_OID && body.byte() !== JSONB_VERSION)
        throw malformed('jsonb', 'has an unknown version');
      return parseText('jsonb', decodeText(body.rest()));
    },
  },
};

function malformed(type: Type, problem: string): SqlError {
  return new SqlError('invalid_binary_representation', `a binary ${displayName(type)} ${problem}`);
}

/** `value` is not NULL. */
export function writeBinary(out: Writer, type: Type, value: Value): void {
  const element = elementOf(type);
  if (!element) {
    CODECS[type as ScalarType].write(out, value);
    return;
  }
  const items = itemsOf(value as string);
  const dimensions = Math.min(items.length, 1);
  out.int32(dimensions).int32(Number(items.includes(null)));
  out.int32(oidOf(element));
  if (dimensions > 0) out.int32(items.length).int32(1);
  for (const item of items) {
    if (item === null) out.int32(-1);
    else out.sized(() => CODECS[element].write(out, item));
  }
}

/** `oid` is the one that the client knows the type by. */
export function readBinary(bytes: Buffer, type: Type, oid: number): Value {
  const body = new Body(bytes, (problem) => malformed(type, problem));
  const element = elementOf(type);
  const value = element ? readArray(body, element) : CODECS[type as ScalarType].read(body, oid);
  body.end();
  return value;
}

function readArray(body: Body, element: ScalarType): Value {
  const [dimensions, , oid] = [body.int32(), body.int32(), body.int32()];
  if (typeOfOid(oid) !== element) throw malformed(`${element}[]`, 'has elements of another type');
  if (dimensions === 0) return toArray([]);
  if (dimensions !== 1) throw unsupported('an array of more than one dimension');
  const [length, lowerBound] = [body.int32(), body.int32()];
  if (length < 0) throw malformed(`${element}[]`, 'has a negative length');
  if (lowerBound !== 1 && length > 0) throw unsupported('an array that does not start at 1');
  const items: Value[] = [];
  while (items.length < length) {
    const bytes = body.sized();
    items.push(bytes && readBinary(bytes, element, oid));
  }
  return toArray(items);
}
