import { deserialize, serialize } from 'node:v8';
import { type ObjectBuilder, objectBuilder } from '../../core/object-builder.js';
import { fromParcel, isFlat, toParcel } from '../../core/parcel.js';
import { ByteReader, Bytes, type ByteWriter } from './bytes.js';
import type { Cursor } from './cursor.js';

/** Each is written as its index here. */
const CONSTANTS: readonly unknown[] = [undefined, null, false, true];
const INT = 4;
const FLOAT = 5;
const STRING = 6;
const BIGINT = 7;
const FLAT_OBJECT = 8;
const PARCEL = 9;
/** Comes before an object that was frozen, as the rows of a view are. */
const FROZEN = 10;

/** A shape's number takes one byte. Objects that serve as dictionaries would bring new ones for ever. */
const MAX_SHAPES = 256;
const MAX_SHAPE_LENGTH = 2048;

interface Shape {
  readonly number: number;
  readonly fields: readonly string[];
  readonly build: ObjectBuilder;
}

/** Values as bytes, which only the same codec can read: it keeps the field names of flat objects. */
export class ValueCodec<V> {
  private readonly shapes: Shape[] = [];
  private readonly shapesByName = new Map<string, Shape>();
  private recent: Shape | undefined;

  constructor(readonly width: number) {}

  /** Throws `NOT_CLONEABLE` if one of the entry's values can't cross threads. */
  writeEntry(writer: ByteWriter, values: readonly V[], entry: number): void {
    for (let i = 0; i < this.width; i++) this.write(writer, values[entry * this.width + i]);
  }

  /** A deletion has none. */
  valuesOf(record: Cursor): V[] {
    const values = new Array<V>(record.end < record.recordEnd ? this.width : 0);
    const reader = new ByteReader(record.bytes, record.end);
    for (let i = 0; i < values.length; i++) values[i] = this.read(reader) as V;
    return values;
  }

  private write(writer: ByteWriter, value: unknown): void {
    if (typeof value === 'number') {
      const isInt = Object.is(value | 0, value);
      writer.byte(isInt ? INT : FLOAT);
      if (isInt) writer.int(value);
      else writer.float(value);
    } else if (typeof value === 'string' || typeof value === 'bigint') {
      writer.byte(typeof value === 'string' ? STRING : BIGINT);
      writer.text(String(value));
    } else if (CONSTANTS.includes(value)) writer.byte(CONSTANTS.indexOf(value));
    else this.writeObject(writer, value as Record<string, unknown>);
  }

  private read(reader: ByteReader): unknown {
    const kind = reader.byte();
    switch (kind) {
      case INT:
        return reader.int();
      case FLOAT:
        return reader.float();
      case STRING:
        return reader.text();
      case BIGINT:
        return BigInt(reader.text());
      case FLAT_OBJECT: {
        const { fields, build } = this.shapes[reader.byte()];
        return build(fields.map(() => this.read(reader)));
      }
      case PARCEL: {
        const start = reader.skip(reader.int());
        // A restored Buffer points into the bytes that it came from, and its owner may write to it.
        return fromParcel(deserialize(new Uint8Array(reader.bytes.buffer.subarray(start, reader.at))));
      }
      case FROZEN:
        return Object.freeze(this.read(reader));
      default:
        return CONSTANTS[kind];
    }
  }

  private writeObject(writer: ByteWriter, object: Record<string, unknown>): void {
    if (Object.isFrozen(object)) writer.byte(FROZEN);
    const shape = isFlat(object) ? this.shapeOf(Object.keys(object)) : undefined;
    if (shape) {
      writer.byte(FLAT_OBJECT);
      writer.byte(shape.number);
      for (const field of shape.fields) this.write(writer, object[field]);
    } else {
      const parcel = serialize(toParcel(object));
      writer.byte(PARCEL);
      writer.int(parcel.length);
      writer.copy(new Bytes(parcel), 0, parcel.length);
    }
  }

  private shapeOf(fields: readonly string[]): Shape | undefined {
    const { recent, shapes, shapesByName } = this;
    if (recent?.fields.length === fields.length && fields.every((field, i) => field === recent.fields[i])) {
      return recent;
    }
    const name = JSON.stringify(fields);
    if (!shapesByName.has(name) && shapes.length < MAX_SHAPES && name.length <= MAX_SHAPE_LENGTH) {
      const shape = { number: shapes.length, fields, build: objectBuilder(fields) };
      shapes.push(shape);
      shapesByName.set(name, shape);
    }
    this.recent = shapesByName.get(name);
    return this.recent;
  }
}
