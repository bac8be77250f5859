import type { Field, Row, Value } from '../../values/types.js';
import { INTEGERS } from '../../values/types.js';
import type { Run } from '../connector.js';
import { jsonWriter } from './write-row.js';

/** One text of about this length costs far less to send and to write than its lines do. */
const RUN_BYTES = 32 * 1024;
const [QUOTE, BACKSLASH, ZERO, SPACE, TILDE] = Buffer.from('"\\0 ~');
const LINE_END = Buffer.from('}\n');

interface Column {
  readonly key: Buffer;
  readonly isText: boolean;
  readonly isInteger: boolean;
  write(value: Value): string;
  /** The last value that took the slow way. The times of a window, for one, repeat for many rows. */
  value: Value;
  text: string;
}

/** The lines of `jsonLineWriter`, written as bytes, so that plain texts and small integers make no garbage. */
export class JsonRun implements Run {
  private readonly columns: readonly Column[];
  private bytes = Buffer.alloc(2 * RUN_BYTES);
  /** The end of the last whole line. */
  private length = 0;

  /** There must be a field. */
  constructor(fields: readonly Field[]) {
    this.columns = fields.map(({ name, type }, i) => ({
      key: Buffer.from(`${i > 0 ? ',' : '{'}${JSON.stringify(name)}:`),
      isText: type === 'varchar',
      isInteger: INTEGERS.includes(type),
      write: jsonWriter(type),
      value: null,
      text: 'null',
    }));
  }

  get isFull(): boolean {
    return this.length >= RUN_BYTES;
  }

  add(row: Row): void {
    const { columns } = this;
    let at = this.length;
    for (let i = 0; i < columns.length; i++)
      at = this.value(columns[i], row[i], this.copy(columns[i].key, at));
    this.length = this.copy(LINE_END, at);
  }

  take(): string | undefined {
    const { bytes, length } = this;
    this.length = 0;
    if (bytes.length > 2 * RUN_BYTES) this.bytes = Buffer.alloc(2 * RUN_BYTES);
    return length > 0 ? bytes.toString('utf8', 0, length) : undefined;
  }

  /** This and those below write from `at` on, and give the end. */
  private value(column: Column, value: Value, at: number): number {
    if (column.isText && value !== null) {
      const end = this.plainString(value as string, at);
      if (end >= 0) return end;
    } else if (column.isInteger && typeof value === 'number' && value >= 0 && value < 1e9) {
      return this.digits(value | 0, at);
    }
    if (!Object.is(value, column.value)) {
      column.text = value === null ? 'null' : column.write(value);
      column.value = value;
    }
    return this.text(column.text, at);
  }

  private copy(from: Buffer, at: number): number {
    const bytes = this.room(at + from.length);
    for (let i = 0; i < from.length; i++) bytes[at + i] = from[i];
    return at + from.length;
  }

  private digits(whole: number, at: number): number {
    let end = at + 1;
    for (let power = 10; power <= whole; power *= 10) end++;
    const bytes = this.room(end);
    for (let i = end - 1, rest = whole; i >= at; i--, rest = (rest / 10) | 0) bytes[i] = ZERO + (rest % 10);
    return end;
  }

  /** Gives -1 unless it is ASCII that needs no escape. */
  private plainString(text: string, at: number): number {
    const end = at + text.length + 2;
    const bytes = this.room(end);
    for (let i = 0; i < text.length; i++) {
      const code = text.charCodeAt(i);
      if (code < SPACE || code > TILDE || code === QUOTE || code === BACKSLASH) return -1;
      bytes[at + 1 + i] = code;
    }
    bytes[at] = bytes[end - 1] = QUOTE;
    return end;
  }

  private text(text: string, at: number): number {
    const bytes = this.room(at + text.length);
    for (let i = 0; i < text.length; i++) {
      const code = text.charCodeAt(i);
      if (code > TILDE) return at + this.room(at + Buffer.byteLength(text)).write(text, at);
      bytes[at + i] = code;
    }
    return at + text.length;
  }

  private room(end: number): Buffer {
    if (end > this.bytes.length) this.bytes = Buffer.concat([this.bytes], 2 * end);
    return this.bytes;
  }
}
