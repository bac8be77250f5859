import { slotOf } from './address.js';
import { Bytes, compareSpans, type Span } from './bytes.js';
import { CHANGED, DELETED, HEADER_BYTES, type Run } from './run.js';

/** A cursor that goes on beyond its first block reads about this much at a time. */
const READ_BYTES = 1 << 15;
const NO_BYTES = new Bytes(Buffer.alloc(0));

/**
 * Stands on one record of a run, and is the span of its address. The values follow, up to
 * `recordEnd`. Its bytes are overwritten when it moves.
 */
export class Cursor implements Span {
  bytes = NO_BYTES;
  start = 0;
  end = 0;
  recordEnd = 0;
  /** How many of `bytes` were read. */
  private length = 0;
  private nextBlock = 0;

  constructor(public run: Run) {}

  get isDeleted(): boolean {
    return (this.bytes.buffer[this.start - HEADER_BYTES] & DELETED) !== 0;
  }

  /** Whether the record is from this epoch. */
  get isChanged(): boolean {
    return this.run.hasChanges && (this.bytes.buffer[this.start - HEADER_BYTES] & CHANGED) !== 0;
  }

  /** Whether the record's slot was taken after it was written. */
  get isTaken(): boolean {
    return this.run.takenThrough > -Infinity && slotOf(this) <= this.run.takenThrough;
  }

  get recordBytes(): number {
    return this.recordEnd - this.start;
  }

  /** Goes to the record that has `address`. False if there is none. */
  find(address: Span): boolean {
    this.nextBlock = this.run.blockOf(address);
    this.readBlocks(0);
    let order = compareSpans(this, address);
    for (; order < 0 && this.recordEnd < this.length; order = compareSpans(this, address)) this.next();
    return order === 0;
  }

  /** Goes to the first record from `address` on. False if there is none. */
  seek(address: Span): boolean {
    return this.find(address) || compareSpans(this, address) > 0 || this.next();
  }

  next(): boolean {
    if (this.recordEnd < this.length) this.standAt(this.recordEnd);
    else if (this.nextBlock < this.run.blocks) this.readBlocks(READ_BYTES);
    else return false;
    return true;
  }

  /** Reads the next block, and more until it has `bytes`. */
  private readBlocks(bytes: number): void {
    const { run } = this;
    const position = run.positionOf(this.nextBlock);
    do this.length = run.positionOf(++this.nextBlock) - position;
    while (this.length < bytes && this.nextBlock < run.blocks);
    const room = this.bytes.buffer.length;
    // The buffer is used again, unless it is too small, or was made for some huge entry.
    if (room < this.length || room > 4 * (this.length + READ_BYTES)) {
      this.bytes = new Bytes(Buffer.allocUnsafeSlow(2 * this.length));
    }
    run.file.read(this.bytes.buffer, this.length, position);
    this.standAt(0);
  }

  private standAt(at: number): void {
    const { view } = this.bytes;
    this.start = at + HEADER_BYTES;
    this.end = this.start + view.getInt32(at + 1);
    this.recordEnd = this.end + view.getInt32(at + 5);
  }
}
