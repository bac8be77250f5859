import { MillraceError } from '../../core/errors.js';
import { type Chunk, readChunks } from './chunks.js';
import type { FoundFile } from './paths.js';
import { RecordScanner } from './scanner.js';

/** A block is full once it has this many bytes, however few lines that is. */
const BLOCK_BYTES = 2 * 1024 * 1024;
const BYTE_ORDER_MARK = Buffer.from('\uFEFF');

/** Whole records, from the place where a cutter stands. */
export interface Span {
  /** A view of the cutter's own memory, valid until its next `peek`. */
  readonly bytes: Buffer;
  readonly lines: number;
}

/**
 * Walks through one file in spans of whole records.
 *
 * @example
 * const cutter = new Cutter(file, 1000);
 * const span = await cutter.peek(10); // the first ten lines
 * cutter.advance(span.bytes.length, span.lines);
 * await cutter.close();
 */
export class Cutter {
  readonly file: FoundFile;
  /** How many bytes of content are behind the cutter. For gzip, that counts unpacked bytes. */
  offset = 0;
  /** The line at `offset`, counted from 1. */
  line = 1;

  private readonly maxLineBytes: number;
  private chunks: AsyncGenerator<Chunk, void>;
  private diskOffset = 0;
  private ended = false;
  private memory = Buffer.alloc(0);
  /** The part of `memory` that has been read and not yet passed. It starts at `offset`. */
  private ahead = this.memory;

  constructor(file: FoundFile, maxLineBytes: number) {
    this.file = file;
    this.maxLineBytes = maxLineBytes;
    this.chunks = readChunks(file, 0);
  }

  /** About how many bytes on disk are behind the cutter. It is exact for a file that is not packed. */
  get progressBytes(): number {
    return Math.round(this.diskOffset * (this.offset / (this.offset + this.ahead.length || 1)));
  }

  /**
   * The next records, up to the one that reaches `maxLines`. The span is empty only at the end of
   * the file. A `separator` makes the records those of CSV.
   */
  async peek(maxLines: number, separator?: string): Promise<Span> {
    if (this.offset === 0) await this.passByteOrderMark();
    let length = 0;
    let lines = 0;
    const span = () => ({ bytes: this.ahead.subarray(0, length), lines });
    for (;;) {
      const { ahead, ended, maxLineBytes } = this;
      const scanner = new RecordScanner(ahead, separator);
      while (scanner.scan(length)) {
        if (scanner.textEnd - length > maxLineBytes) {
          // The records before it go first, so what is read does not depend on the size of blocks.
          if (lines > 0) return span();
          throw this.tooLong(scanner.lines);
        }
        // The next chunk may go on with this record, if only with the LF of its CRLF.
        if (scanner.end === ahead.length && !ended) break;
        length = scanner.end;
        lines += scanner.lines;
        if (lines >= maxLines || length >= BLOCK_BYTES) return span();
      }
      if (ended) return span();
      // Doubling what there is of an unfinished record bounds how often it is scanned again.
      const unfinished = ahead.length - length;
      await this.fill(ahead.length + Math.max(1, Math.min(unfinished, maxLineBytes - unfinished)));
    }
  }

  /** Passes records that `peek` gave. */
  advance(byteCount: number, lines: number): void {
    this.ahead = this.ahead.subarray(byteCount);
    this.offset += byteCount;
    this.line += lines;
  }

  /** Goes to an `offset` and `line` at which a cutter of this file once stood. */
  async seek(offset: number, line: number): Promise<void> {
    await this.close();
    this.chunks = readChunks(this.file, offset);
    this.ahead = this.memory.subarray(0, 0);
    this.ended = false;
    this.offset = offset;
    this.line = line;
  }

  /** Closes the file. */
  async close(): Promise<void> {
    await this.chunks.return();
  }

  private async passByteOrderMark(): Promise<void> {
    const { length } = BYTE_ORDER_MARK;
    await this.fill(length);
    if (BYTE_ORDER_MARK.equals(this.ahead.subarray(0, length))) this.advance(length, 0);
  }

  /** Reads until `byteCount` bytes are ahead, or the file ends. */
  private async fill(byteCount: number): Promise<void> {
    while (this.ahead.length < byteCount && !this.ended) {
      const { done, value } = await this.chunks.next();
      if (done) this.ended = true;
      else this.append(value);
    }
  }

  private append({ bytes, diskOffset }: Chunk): void {
    const kept = this.ahead.length;
    const total = kept + bytes.length;
    if (total > this.memory.length) this.memory = Buffer.allocUnsafeSlow(Math.ceil(total * 1.5));
    if (this.ahead.buffer !== this.memory.buffer || this.ahead.byteOffset > 0) this.memory.set(this.ahead);
    this.memory.set(bytes, kept);
    this.ahead = this.memory.subarray(0, total);
    this.diskOffset = diskOffset;
  }

  private tooLong(lines: number): MillraceError {
    const what = lines > 1 ? 'the record' : 'the line';
    const cure =
      lines > 1 ? 'close the quote that it opens, or raise that option' : 'raise that option to read it';
    return new MillraceError(
      'LINE_TOO_LONG',
      `${this.file.name}:${this.line}: ${what} is longer than maxLineBytes (${this.maxLineBytes}); ${cure}`,
    );
  }
}
