import { afterSlot, BEFORE_ALL } from './address.js';
import { compareSpans, type Span } from './bytes.js';
import { Cursor } from './cursor.js';
import type { Run } from './run.js';

/** Reads several runs as one: for each address in turn, its newest record. */
export class MergedCursor {
  /** `undefined` at the end. */
  record: Cursor | undefined;
  /** The other runs' cursors, each on another address, with the lowest last. */
  private readonly waiting: Cursor[] = [];

  /**
   * `runs` are newest first. It passes over the slots that have been taken, unless `withTaken`: then
   * it reads those of this epoch's runs, which may hold a deletion that has yet to be saved.
   */
  constructor(
    private readonly runs: readonly Run[],
    from: Span,
    withTaken = false,
  ) {
    for (const run of runs) {
      const cursor = new Cursor(run);
      const floor = withTaken && run.hasChanges ? BEFORE_ALL : afterSlot(run.takenThrough);
      if (cursor.seek(compareSpans(from, floor) > 0 ? from : floor)) this.enqueue(cursor);
    }
    this.record = this.waiting.pop();
  }

  next(): Cursor | undefined {
    if (this.record?.next()) this.enqueue(this.record);
    this.record = this.waiting.pop();
    return this.record;
  }

  private enqueue(first: Cursor): void {
    let cursor = this.place(first);
    while (cursor?.next()) cursor = this.place(cursor);
  }

  /** Puts `cursor` in its place. If another is on the same address, the older is left over. */
  private place(cursor: Cursor): Cursor | undefined {
    const { waiting, runs } = this;
    let low = 0;
    for (let high = waiting.length; low < high; ) {
      const middle = (low + high) >> 1;
      const other = waiting[middle];
      const order = compareSpans(cursor, other);
      if (order > 0) high = middle;
      else if (order < 0) low = middle + 1;
      else if (runs.indexOf(cursor.run) > runs.indexOf(other.run)) return cursor;
      else {
        waiting[middle] = cursor;
        return other;
      }
    }
    for (let i = waiting.length; i > low; i--) waiting[i] = waiting[i - 1];
    waiting[low] = cursor;
    return undefined;
  }
}
