import { basename } from 'node:path';
import { MillraceError } from '../../../core/errors.js';
import type { FoundFile } from '../paths.js';
import { type Change, type FilePosition, START_OVER, sourceChanged } from '../position.js';
import { isSameFile } from './compare.js';
import { FileIndex, type Match } from './file-index.js';

/** The options of a source that decide where its files are looked for. */
export interface Mode {
  readonly consecutive: boolean;
  readonly follow: boolean;
}

/** Where the reader of a partition goes on. */
export interface ReadStart {
  readonly index: number;
  /** The file at `index`, under the name that it has now. */
  readonly file: FoundFile;
  /** Where in that file, if not at its start. */
  readonly position?: FilePosition;
  /** The same position, if the file holds nothing after it. */
  readonly finished?: FilePosition;
  readonly warning?: MillraceError;
}

/**
 * Finds the place of a position among the files of its partition, or throws `SOURCE_CHANGED`.
 *
 * @example
 * await findStart(files, position, mode); // { index: 2, file, position }
 */
export async function findStart(
  files: readonly FoundFile[],
  position: FilePosition,
  mode: Mode,
): Promise<ReadStart> {
  // The follower looks for itself, with the file open, because it may be rotated at any moment.
  if (files.length === 1 && files[0].isFollowed) return { index: 0, file: files[0], position };

  const known = new FileIndex(files);
  const at = (file: FoundFile): ReadStart => {
    const index = files.indexOf(file);
    return { index, file, warning: passedOver(index, position) };
  };
  const resume = (listed: FoundFile, { file, verdict }: Match): ReadStart => {
    if (verdict === 'continued') throw sourceChanged(verdict, position, file.name);
    return { ...at(listed), file, position, finished: verdict === 'finished' ? position : undefined };
  };

  const named = known.named(position);
  const verdict = await known.check(position);
  if (named && isSameFile(verdict)) return resume(named, { file: named, verdict });
  const renamed = await known.findRenamed(position);
  if (renamed) return resume(renamed.file, renamed);

  const namesake = known.namesake(position);
  if (namesake?.isFollowed) return { ...at(namesake), position };
  if (namesake && (position.rotated || position.line === 1)) return at(namesake);
  if (mode.follow && files.length === 1) {
    const { LogFolder } = await import('../follow/index.js');
    const rotated = await new LogFolder(files[0]).findRotated(position);
    if (rotated) return resume(files[0], rotated);
  }
  throw sourceChanged(verdict as Change, position);
}

function passedOver(index: number, position: FilePosition): MillraceError | undefined {
  const gained = index - (position.index ?? index);
  if (gained <= 0) return undefined;
  const files = gained === 1 ? 'a new file comes' : `${gained} new files come`;
  return new MillraceError(
    'SOURCE_CHANGED',
    `${files} before "${basename(position.file)}", which the job has already reached, and will not be read. ` +
      `Give new files later names, or ${START_OVER}`,
  );
}
