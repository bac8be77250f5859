import { aDuration, type Duration, toMs } from '../../core/duration.js';
import { MillraceError } from '../../core/errors.js';
import { aBoolean, anInteger, check, type Rules } from '../../core/options.js';
import type { Source } from '../../core/source.js';
import { source } from '../../flow/source.js';
import { BlockPool, giveBack } from './block-pool.js';
import { cutBlocks, type FileData } from './blocks.js';
import { Cutter } from './cutter.js';
import type { FileFormat } from './format.js';
import { type FoundFile, findFiles, type Paths, somePaths } from './paths.js';
import type { FilePosition } from './position.js';
import { asBuffer } from './text.js';

const MEGABYTE = 1024 * 1024;

/** The options that every file source takes. */
export interface FileOptions {
  /** Reads the files as one partition, for files that follow each other in time. The default is false. */
  readonly consecutive?: boolean;
  /** Goes on reading what is appended, through rotation and truncation. The default is false. */
  readonly follow?: boolean;
  /** With `follow`: how long a rotated file must be quiet before the next is read. The default is 1s. */
  readonly rotationGrace?: Duration;
  /** The longest line, or CSV record, that is read. The default is 16 MB. */
  readonly maxLineBytes?: number;
}

/** The rules of `FileOptions`. */
export const fileRules: Rules = {
  consecutive: aBoolean,
  follow: aBoolean,
  rotationGrace: aDuration,
  // A line must fit in a string, and V8 allows those about 512 MB.
  maxLineBytes: anInteger(1, 500 * MEGABYTE),
};

// A job that reads its files once, from their start, loads neither.
const following = () => import('./follow/index.js');
const resuming = () => import('./resume/index.js');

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
  const { consecutive = false, follow = false, maxLineBytes = 16 * MEGABYTE, rotationGrace } = options;
  if (rotationGrace !== undefined && !follow) {
    throw new MillraceError('INVALID_OPTION', `${format.name}: rotationGrace needs follow: true`);
  }
  const graceMs = toMs(rotationGrace ?? '1s');
  const mode = { consecutive, follow };

  return source<T, readonly FoundFile[], FilePosition, FileData<Header>>({
    name: format.name,
    bounded: !follow,
    sequential: !follow,
    async partitions() {
      const found = await findFiles(format.name, paths, { mayBeAbsent: follow });
      const files = follow ? await (await following()).markFollowed(found, consecutive) : found;
      return consecutive ? [files] : files.map((file) => [file]);
    },
    findPartition: async (position, context) => (await resuming()).findPartition(position, context, mode),
    size: (files) => (follow ? undefined : files.reduce((total, file) => total + file.sizeBytes, 0)),
    async *read(files, context) {
      const pool = new BlockPool();
      const start = context.position && (await (await resuming()).findStart(files, context.position, mode));
      if (start?.warning) context.warn(start.warning);
      if (files[0].leftOut && !context.position) context.warn(notRead(files[0].leftOut));
      for (let index = start?.index ?? 0; index < files.length; index++) {
        const here = index === start?.index ? start : undefined;
        const file = here?.file ?? files[index];
        const label = { file: files[index].name, ...(consecutive && { index }) };
        const reading = { format, pool, context, label };
        if (file.isFollowed) {
          yield* (await following()).followFile(file, here?.position, { ...reading, maxLineBytes, graceMs });
        } else if (!here?.finished) {
          yield* cutBlocks(new Cutter(file, maxLineBytes), here?.position, reading);
        } else if (here.finished.file !== label.file || here.finished.index !== label.index) {
          // Under its old name, the position would later be compared with whatever took that name.
          const { rotated: _rotated, index: _index, ...place } = here.finished;
          yield { records: [], bytes: 0, position: { ...place, ...label } };
        }
      }
    },
    parse(data, out) {
      const parsing = format.parse(asBuffer(data.bytes), out, data.header);
      return parsing ? parsing.then(() => giveBack(data)) : giveBack(data);
    },
  });
}

function notRead(name: string): MillraceError {
  const cure = 'To read old logs too, give them to another source, without follow';
  return new MillraceError(
    'SOURCE_CHANGED',
    `follow begins at the live file, so rotated ones such as "${name}" are not read. ${cure}`,
  );
}
