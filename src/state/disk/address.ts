/**
 * An address is the slot and key of an entry, as bytes that sort by slot and then as `compareKeys`
 * does. No address is the beginning of another.
 */
import type { Key } from '../../core/keys.js';
import { ByteReader, ByteWriter, type Span } from './bytes.js';

/** The first byte of a key, in the order of the kinds. */
const END_OF_ARRAY = 0;
const NULL = 1;
const FALSE = 2;
const TRUE = 3;
const NUMBER = 4;
const NAN = 5;
const NEGATIVE_BIGINT = 6;
const BIGINT = 7;
const STRING = 8;
const ARRAY = 9;
const ABOVE_ALL_KEYS = 10;

const SLOT_BYTES = 8;
const SIGN = 1 << 31;
const float = new DataView(new ArrayBuffer(8));

export const BEFORE_ALL: Span = new ByteWriter();

/** Replaces what `writer` holds with an address. */
export function setAddress(writer: ByteWriter, slot: number, key: Key): Span {
  writer.end = 0;
  writeNumber(writer, slot);
  writeKey(writer, key);
  return writer;
}

/** Sorts just below the addresses in `slot`. */
export function beforeSlot(slot: number): ByteWriter {
  const writer = new ByteWriter();
  writeNumber(writer, slot);
  return writer;
}

/** Sorts just above the addresses in `slot`. */
export function afterSlot(slot: number): Span {
  const writer = beforeSlot(slot);
  writer.byte(ABOVE_ALL_KEYS);
  return writer;
}

export function slotOf({ bytes, start }: Span): number {
  return numberAt(bytes.view, start);
}

export function keyOf({ bytes, start }: Span): Key {
  return readKey(new ByteReader(bytes, start + SLOT_BYTES));
}

/** The bits of a double sort by value once a negative one has all flipped, and another only its sign. */
function writeNumber(writer: ByteWriter, value: number): void {
  float.setFloat64(0, value === 0 ? 0 : value);
  const flip = value < 0 ? -1 : 0;
  writer.int(float.getInt32(0) ^ (flip | SIGN));
  writer.int(float.getInt32(4) ^ flip);
}

function numberAt(view: DataView, at: number): number {
  const flip = view.getInt32(at) < 0 ? 0 : -1;
  float.setInt32(0, view.getInt32(at) ^ (flip | SIGN));
  float.setInt32(4, view.getInt32(at + 4) ^ flip);
  return float.getFloat64(0);
}

function writeKey(writer: ByteWriter, key: Key): void {
  if (typeof key === 'string') {
    writer.byte(STRING);
    writer.text(key);
  } else if (typeof key === 'number') {
    writer.byte(Number.isNaN(key) ? NAN : NUMBER);
    if (!Number.isNaN(key)) writeNumber(writer, key);
  } else if (typeof key === 'bigint') writeBigint(writer, key);
  else if (typeof key === 'boolean') writer.byte(key ? TRUE : FALSE);
  else if (key === null) writer.byte(NULL);
  else {
    writer.byte(ARRAY);
    for (const part of key) writeKey(writer, part);
    writer.byte(END_OF_ARRAY);
  }
}

/** The number of digits comes first. Flipping every bit reverses the order, for negative numbers. */
function writeBigint(writer: ByteWriter, value: bigint): void {
  const flip = value < 0n ? -1 : 0;
  const digits = (flip ? -value : value).toString(16);
  writer.byte(flip ? NEGATIVE_BIGINT : BIGINT);
  writer.int(digits.length ^ flip);
  for (let i = 0; i < digits.length; i++) writer.byte(digits.charCodeAt(i) ^ flip);
}

function readBigint(reader: ByteReader, flip: number): bigint {
  const digits = Buffer.allocUnsafe(reader.int() ^ flip);
  for (let i = 0; i < digits.length; i++) digits[i] = reader.byte() ^ flip;
  return BigInt(`0x${digits.toString('latin1')}`);
}

function readKey(reader: ByteReader): Key {
  const kind = reader.byte();
  switch (kind) {
    case STRING:
      return reader.text();
    case NUMBER:
      return numberAt(reader.bytes.view, reader.skip(8));
    case NAN:
      return Number.NaN;
    case BIGINT:
      return readBigint(reader, 0);
    case NEGATIVE_BIGINT:
      return -readBigint(reader, -1);
    case ARRAY: {
      const parts: Key[] = [];
      while (reader.bytes.buffer[reader.at] !== END_OF_ARRAY) parts.push(readKey(reader));
      reader.skip(1);
      return parts as Key;
    }
    default:
      return kind === NULL ? null : kind === TRUE;
  }
}
