import { isUtf8 } from 'node:buffer';
import { SqlError } from '../errors.js';

export function violation(reason: string): SqlError {
  return new SqlError('protocol_violation', reason);
}

export function decodeText(bytes: Buffer): string {
  if (!isUtf8(bytes)) throw new SqlError('character_not_in_repertoire', 'the text is not valid UTF-8');
  if (bytes.includes(0)) throw new SqlError('character_not_in_repertoire', 'a text cannot hold a zero byte');
  return bytes.toString();
}

/** Reads the fields of one message, or of one binary value, from first to last. */
export class Body {
  private at = 0;

  constructor(
    private readonly all: Buffer,
    private readonly malformed: (problem: string) => SqlError = (problem) =>
      violation(`a message ${problem}`),
  ) {}

  get size(): number {
    return this.all.length;
  }

  bytes(count: number): Buffer {
    return this.all.subarray(this.pass(count), this.at);
  }

  rest(): Buffer {
    return this.bytes(this.all.length - this.at);
  }

  byte(): number {
    return this.all[this.pass(1)];
  }

  int16(): number {
    return this.all.readInt16BE(this.pass(2));
  }

  uint16(): number {
    return this.all.readUInt16BE(this.pass(2));
  }

  int32(): number {
    return this.all.readInt32BE(this.pass(4));
  }

  int64(): bigint {
    return this.all.readBigInt64BE(this.pass(8));
  }

  /** Up to a zero byte. */
  string(): string {
    const end = this.all.indexOf(0, this.at);
    if (end < 0) throw this.malformed('has a string with no end');
    return decodeText(this.bytes(end + 1 - this.at).subarray(0, -1));
  }

  /** A length and then that many bytes. A length of -1 is NULL. */
  sized(): Buffer | null {
    const length = this.int32();
    return length === -1 ? null : this.bytes(length);
  }

  /** A count and then that many items. */
  list<T>(item: () => T): T[] {
    return Array.from({ length: this.uint16() }, item);
  }

  end(): void {
    if (this.at < this.all.length) throw this.malformed('is longer than its fields');
  }

  private pass(count: number): number {
    if (count < 0 || this.at + count > this.all.length) throw this.malformed('is shorter than its fields');
    this.at += count;
    return this.at - count;
  }
}
