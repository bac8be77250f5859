import { MinHeap } from '../../core/min-heap.js';
import { afterSlot, BEFORE_ALL, slotOf } from './address.js';
import { Bytes, compareSpans, type Span } from './bytes.js';
import { CHANGED, DELETED, HEADER_BYTES, type Run } from './run.js';
import type { Item } from './scratch-file.js';

/** Stands on one record of a run, and is the span of its address. The values follow, up to `recordEnd`. */
export class Cursor implements Span {
  bytes = BEFORE_ALL.bytes;
  start = 0;
  end = 0;
  recordEnd = 0;
  private block: Item | undefined;

  /** `age` is higher for an older run. */
  constructor(
    readonly run: Run,
    readonly age = 0,
  ) {}

  get isDeleted(): boolean {
    return (this.bytes.buffer[this.start - HEADER_BYTES] & DELETED) !== 0;
  }

  get isChanged(): boolean {
    return this.run.hasChanges && (this.bytes.buffer[this.start - HEADER_BYTES] & CHANGED) !== 0;
  }

  /** Goes to the first record from `address` on. False if there is none. */
  seek(address: Span): boolean {
    let isFound = this.enter(this.run.blockAt(address));
    while (isFound && compareSpans(this, address) < 0) isFound = this.next();
    return isFound;
  }

  next(): boolean {
    if (this.recordEnd === this.bytes.buffer.length)
      return this.enter(this.run.blockAfter(this.block as Item));
    this.read(this.recordEnd);
    return true;
  }

  private enter(block: Item | undefined): boolean {
    if (!block) return false;
    this.block = block;
    this.bytes = new Bytes(block.value);
    this.read(0);
    return true;
  }

  private read(at: number): void {
    const { view } = this.bytes;
    this.start = at + HEADER_BYTES;
    this.end = this.start + view.getInt32(at + 1);
    this.recordEnd = this.end + view.getInt32(at + 5);
  }
}

/** Reads several runs as one: for each address in turn, its newest record. */
export class MergedCursor {
  /** `undefined` at the end. */
  record: Cursor | undefined;
  private readonly waiting = new MinHeap<Cursor>((a, b) => (compareSpans(a, b) || a.age - b.age) < 0);

  /**
   * `runs` are newest first. It passes over slots that have been taken, unless `withTaken`: then it
   * reads those of this epoch's runs, where a deletion may be that has yet to be saved.
   */
  constructor(runs: readonly Run[], from: Span, withTaken = false) {
    for (const [age, run] of runs.entries()) {
      const cursor = new Cursor(run, age);
      const floor = withTaken && run.hasChanges ? BEFORE_ALL : afterSlot(run.takenThrough);
      if (cursor.seek(compareSpans(from, floor) > 0 ? from : floor)) this.waiting.push(cursor);
    }
    this.record = this.waiting.pop();
  }

  next(): Cursor | undefined {
    const { waiting } = this;
    const record = this.record as Cursor;
    for (let older = waiting.peek(); older && compareSpans(older, record) === 0; older = waiting.peek()) {
      waiting.pop();
      if (older.next()) waiting.push(older);
    }
    if (record.next()) waiting.push(record);
    this.record = waiting.pop();
    return this.record;
  }
}

/** Whether the record's slot was taken after it was written. */
export function isTaken(record: Cursor): boolean {
  return record.run.takenThrough > -Infinity && slotOf(record) <= record.run.takenThrough;
}
