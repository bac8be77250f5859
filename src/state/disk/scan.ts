import type { Page } from '../keyed-store.js';
import { BEFORE_ALL, keyOf, slotOf } from './address.js';
import { compareSpans, copySpan, type Span } from './bytes.js';
import type { Cursor } from './cursor.js';
import { MergedCursor } from './merged-cursor.js';
import { PageBuilder } from './pages.js';
import type { RunStack } from './run-stack.js';
import type { ValueCodec } from './value-codec.js';

export interface Scan {
  /** Asked about the newest record of each address, while the page that would hold it is made. */
  readonly accepts: (record: Cursor) => boolean;
  /** Reads only the runs that have records of this epoch. */
  readonly onlyChanges?: boolean;
  readonly from?: Span;
  readonly through?: Span;
  readonly pageEntries?: number;
}

/** Pages of the records on disk, in order. It finds its place again if the runs change between two pages. */
export function* scan<V>(disk: RunStack, codec: ValueCodec<V>, options: Scan): Generator<Page<V>> {
  const { accepts, onlyChanges = false, through, pageEntries } = options;
  const isInRange = (record: Cursor | undefined): record is Cursor =>
    record !== undefined && (!through || compareSpans(record, through) <= 0);

  for (let from = options.from ?? BEFORE_ALL; ; ) {
    const { runs } = disk;
    const cursor = new MergedCursor(
      onlyChanges ? runs.filter((run) => run.hasChanges) : runs,
      from,
      onlyChanges,
    );
    while (runs === disk.runs && isInRange(cursor.record)) {
      let record: Cursor | undefined = cursor.record;
      const slot = slotOf(record);
      const page = new PageBuilder<V>(slot, codec.width, pageEntries);
      for (; isInRange(record) && slotOf(record) === slot && !page.isFull; record = cursor.next()) {
        if (accepts(record)) page.add(keyOf(record), codec.valuesOf(record), 0, record.recordBytes);
      }
      if (!page.isEmpty) yield page.finish();
    }
    if (!isInRange(cursor.record)) return;
    from = copySpan(cursor.record);
  }
}
