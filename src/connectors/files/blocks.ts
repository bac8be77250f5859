import type { ReadContext, SourceBlock } from '../../core/source.js';
import type { BlockPool, Loan } from './block-pool.js';
import { isGzip, readGzipEnd } from './chunks.js';
import type { Cutter } from './cutter.js';
import type { FileFormat } from './format.js';
import type { FilePosition } from './position.js';

/** What goes to the thread that parses a block. */
export interface FileData<Header> extends Loan {
  readonly header: Header;
}

/** Whole records of one file, or no records and only a new position. */
export type FileBlock<Header> = SourceBlock<never, FilePosition, FileData<Header>>;

/** What stays the same while one file of a partition is read. */
export interface Reading<Header> {
  readonly format: Pick<FileFormat<unknown, Header>, 'begin'>;
  readonly pool: BlockPool;
  readonly context: ReadContext<FilePosition>;
  /** The fields by which positions name the file. */
  readonly label: Pick<FilePosition, 'file' | 'index'>;
}

/**
 * The blocks of one file, from its start or from `resumed`. It closes the cutter.
 *
 * @example
 * yield* cutBlocks(new Cutter(file, maxLineBytes), undefined, reading);
 */
export async function* cutBlocks<Header>(
  cutter: Cutter,
  resumed: FilePosition | undefined,
  { format, pool, context, label }: Reading<Header>,
): AsyncGenerator<FileBlock<Header>> {
  try {
    const { file } = cutter;
    const packed = isGzip(file) ? await readGzipEnd(file) : undefined;
    const { header, separator } = await format.begin(cutter);
    // A file may have ended before its header, or its first line, had been written.
    if (resumed && resumed.line > 1 && resumed.offset >= cutter.offset) await cutter.seek(resumed);

    const sizeBytes = packed?.size ?? (cutter.isGrowing ? Infinity : file.sizeBytes);
    let reportedBytes = (packed ? resumed?.gzip?.read : resumed?.offset) ?? 0;
    const progress = () => {
      const read = packed && Math.min(cutter.progressBytes, packed.size - 1);
      const reachedBytes = packed && cutter.isAtEnd ? packed.size : (read ?? cutter.offset);
      const bytes = Math.max(0, Math.min(reachedBytes, sizeBytes) - reportedBytes);
      reportedBytes += bytes;
      const gzip = packed && { gzip: { ...packed, read: reachedBytes } };
      return { bytes, position: { ...label, ...cutter.place, ...gzip } };
    };

    let reportedOffset = packed ? undefined : 0;
    for (;;) {
      const span = await cutter.peek(context.blockSize, separator);
      if (span.lines === 0) break;
      const { loan, transfer } = pool.lend(span.bytes);
      const origin = { file: file.name, line: cutter.line };
      cutter.advance(span.bytes.length, span.lines);
      reportedOffset = cutter.offset;
      yield { data: { ...loan, header }, transfer, count: span.lines, origin, ...progress() };
    }
    // A file with no record still counts towards the total, and need not be read again.
    if (reportedOffset !== cutter.offset) yield { records: [], ...progress() };
  } finally {
    await cutter.close();
  }
}
