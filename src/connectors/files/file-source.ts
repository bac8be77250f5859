import { aBoolean, anInteger, check, type Rules } from '../../core/options.js';
import type { ParseOutput, ReadContext, Source, SourceBlock } from '../../core/source.js';
import { source } from '../../flow/source.js';
import { BlockPool, giveBack, type Loan } from './block-pool.js';
import { Cutter } from './cutter.js';
import { type FoundFile, findFiles, type Paths, somePaths } from './paths.js';
import { asBuffer } from './text.js';

const MEGABYTE = 1024 * 1024;

/** The options that every file source takes. */
export interface FileOptions {
  /** Reads the files as one partition, for files that follow each other in time. The default is false. */
  readonly consecutive?: boolean;
  /** The longest line, or CSV record, that is read. The default is 16 MB. */
  readonly maxLineBytes?: number;
}

/** The rules of `FileOptions`. */
export const fileRules: Rules = {
  consecutive: aBoolean,
  // A line must fit in a string, and V8 allows those about 512 MB.
  maxLineBytes: anInteger(1, 500 * MEGABYTE),
};

/** What makes one kind of file different from another. `Header` is plain data that goes with each block. */
export interface FileFormat<T, Header> {
  readonly name: string;
  /** Reads what comes before the first record of a file, and leaves the cutter after it. */
  begin(cutter: Cutter): Start<Header> | Promise<Start<Header>>;
  /** Turns a block of whole records into values, on any thread. */
  parse(bytes: Buffer, out: ParseOutput<T>, header: Header): void | Promise<void>;
}

/** What `begin` learned. A `separator` makes the cutter respect quoted line breaks. */
export interface Start<Header> {
  readonly header: Header;
  readonly separator?: string;
}

interface FilePosition {
  /** Which file of the partition. */
  readonly file: number;
  readonly offset: number;
  readonly line: number;
  /** How much of that file's size on disk the blocks so far have reported. */
  readonly reportedBytes: number;
}

interface FileData<Header> extends Loan {
  readonly header: Header;
}

/**
 * A source that cuts files into blocks on one thread, and parses the blocks on all of them.
 *
 * @example
 * fileSource('*.log', {}, { name: 'sizes', begin: noHeader, parse: (bytes, out) => out.emit(bytes.length, 0) });
 */
export function fileSource<T, Header>(
  paths: Paths,
  options: FileOptions,
  format: FileFormat<T, Header>,
): Source<T> {
  check(format.name, 'paths', paths, somePaths);
  const { consecutive = false, maxLineBytes = 16 * MEGABYTE } = options;

  return source<T, readonly FoundFile[], FilePosition, FileData<Header>>({
    name: format.name,
    bounded: true,
    sequential: true,
    async partitions() {
      const files = await findFiles(format.name, paths);
      return consecutive ? [files] : files.map((file) => [file]);
    },
    size: (files) => files.reduce((total, file) => total + file.sizeBytes, 0),
    async *read(files, context) {
      const pool = new BlockPool();
      for (let index = context.position?.file ?? 0; index < files.length; index++) {
        const cutter = new Cutter(files[index], maxLineBytes);
        try {
          yield* cutBlocks(cutter, pool, index, format, context);
        } finally {
          await cutter.close();
        }
      }
    },
    parse(data, out) {
      const parsing = format.parse(asBuffer(data.bytes), out, data.header);
      return parsing ? parsing.then(() => giveBack(data)) : giveBack(data);
    },
  });
}

/** The `begin` of a format whose first line is already a record. */
export const noHeader = (): Start<undefined> => ({ header: undefined });

async function* cutBlocks<T, Header>(
  cutter: Cutter,
  pool: BlockPool,
  index: number,
  format: FileFormat<T, Header>,
  context: ReadContext<FilePosition>,
): AsyncGenerator<SourceBlock<T, FilePosition, FileData<Header>>> {
  const { name, sizeBytes } = cutter.file;
  const { header, separator } = await format.begin(cutter);
  const resumed = context.position?.file === index ? context.position : undefined;
  if (resumed) await cutter.seek(resumed.offset, resumed.line);

  let reportedBytes = resumed?.reportedBytes ?? 0;
  const progress = (reachedBytes: number) => {
    const bytes = Math.max(0, Math.min(reachedBytes, sizeBytes) - reportedBytes);
    reportedBytes += bytes;
    return { bytes, position: { file: index, offset: cutter.offset, line: cutter.line, reportedBytes } };
  };

  for (;;) {
    const span = await cutter.peek(context.blockSize, separator);
    if (span.lines === 0) break;
    const { loan, transfer } = pool.lend(span.bytes);
    const origin = { file: name, line: cutter.line };
    cutter.advance(span.bytes.length, span.lines);
    const data = { ...loan, header };
    yield { data, transfer, count: span.lines, origin, ...progress(cutter.progressBytes) };
  }
  // A file with no record, or the trailer of a gzip, still counts towards the total.
  if (reportedBytes < sizeBytes) yield { records: [], ...progress(sizeBytes) };
}
