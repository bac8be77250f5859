import type { FilePosition } from '../position.js';
import { compare, isSameFile } from '../resume/compare.js';
import type { LogFile, LogFolder } from './log-folder.js';

/** What is known of the file that a follower has left, or is about to. */
export interface Trail {
  /** The last position after a record. It is in an earlier file if this one had none. */
  readonly position?: FilePosition;
  readonly inode?: string;
  /** Where the file ended, to tell it from another that has got its inode. */
  readonly end?: FilePosition;
  readonly modifiedMs?: number;
}

/** The file to read next. */
export interface Successor {
  readonly file: LogFile;
  /** A rotated file that may come before it, though nothing shows that it does. */
  readonly doubtful?: LogFile;
}

/**
 * The file that comes after the one on the trail: one that was rotated later, or else the one with the
 * followed name. That counts only once it has content, since until then another may still come between.
 *
 * @example
 * await successorOf({ position }, folder); // { file: { name: 'app.log.1', … } }
 */
export async function successorOf(trail: Trail, folder: LogFolder): Promise<Successor | undefined> {
  const left = await locate(trail, folder);
  const rotated = left && (await folder.rotatedAfter(left));
  if (rotated) return { file: rotated };

  const file = await folder.current();
  if (!trail.position && !trail.inode) return file && { file };
  if (!file?.sizeBytes) return undefined;
  if (left && folder.isRelative(left.path)) return { file };
  const mayBeNewer = (other: LogFile): boolean =>
    other.sizeBytes > 0 && other.inode !== file.inode && other.modifiedMs > (trail.modifiedMs ?? 0);
  return { file, doubtful: (await folder.relatives()).find(mayBeNewer) };
}

async function locate({ position, inode, end }: Trail, folder: LogFolder): Promise<LogFile | undefined> {
  const renamed = inode === undefined ? undefined : await folder.findRenamed(inode);
  if (renamed && (!end || isSameFile(await compare(renamed, end)))) return renamed;
  return position && (await folder.findRotated(position))?.file;
}
