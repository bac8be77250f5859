import type { FileHandle } from 'node:fs/promises';
import { MillraceError } from '../../../core/errors.js';
import { cutBlocks, type FileBlock, type Reading } from '../blocks.js';
import { isGzip } from '../chunks.js';
import { Cutter } from '../cutter.js';
import type { FoundFile } from '../paths.js';
import { type Change, type FilePosition, sourceChanged } from '../position.js';
import { compare, isSameFile } from '../resume/compare.js';
import { Grace } from './grace.js';
import { type LogFile, LogFolder } from './log-folder.js';
import { successorOf, type Trail } from './succession.js';
import { Truncation, tail } from './tail.js';
import { Watcher } from './watcher.js';

interface Following<Header> extends Reading<Header> {
  readonly maxLineBytes: number;
  readonly graceMs: number;
}

/** A file that is open and about to be read. */
interface Turn {
  readonly file: LogFile;
  readonly handle: FileHandle;
  readonly from?: FilePosition;
  /** A copy has no writer to wait for. */
  readonly isCopy?: boolean;
}

/**
 * The blocks of every file that has a name in turn, from `position` on, until the signal is aborted.
 *
 * @example
 * yield* followFile(appLog, context.position, { ...reading, maxLineBytes, graceMs });
 */
export async function* followFile<Header>(
  file: FoundFile,
  position: FilePosition | undefined,
  following: Following<Header>,
): AsyncGenerator<FileBlock<Header>> {
  const { signal } = following.context;
  const watcher = new Watcher(file.path, signal);
  try {
    yield* new Follower(new LogFolder(file), watcher, following).blocks(position);
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    watcher.close();
  }
}

class Follower<Header> {
  /** Positions stay in a file until the next has given a record, because only content identifies a file. */
  private position: FilePosition | undefined;
  private left: Trail = {};

  constructor(
    private readonly folder: LogFolder,
    private readonly watcher: Watcher,
    private readonly following: Following<Header>,
  ) {}

  async *blocks(start: FilePosition | undefined): AsyncGenerator<FileBlock<Header>> {
    this.position = start?.line === 1 ? undefined : start;
    let turn = await (this.position ? this.resume(this.position) : this.begin());
    for (;;) {
      turn ??= await this.awaitSuccessor();
      const isTruncated: boolean = yield* this.read(turn);
      turn = isTruncated ? await this.afterTruncation(turn.file) : undefined;
      if (!turn && this.position && !this.position.rotated) {
        this.position = { ...this.position, rotated: true };
        yield { records: [], position: this.position };
      }
    }
  }

  /** Reads one file until it ends, and tells whether that was by truncation. */
  private async *read({ file, handle, from, isCopy }: Turn): AsyncGenerator<FileBlock<Header>, boolean> {
    const { maxLineBytes, graceMs } = this.following;
    const grace = new Grace(file, this.folder, this.watcher, graceMs);
    const content = (offset: number) =>
      tail(handle, offset, async (lull) => !isCopy && grace.awaitMore(lull));
    const cutter = new Cutter(file, maxLineBytes, isGzip(file) ? undefined : content);
    try {
      let end: FilePosition | undefined;
      for await (const block of cutBlocks(cutter, from, this.following)) {
        end = block.position;
        if (!('data' in block)) continue;
        this.position = block.position;
        yield block;
      }
      this.left = { inode: file.inode, end, modifiedMs: (await handle.stat()).mtimeMs };
      if (grace.wasCutShort) {
        this.warn(
          'was rotated, but is still written under its new name, where it is no longer read. Have its writer reopen it',
        );
      }
      return false;
    } catch (error) {
      if (!(error instanceof Truncation)) throw error;
      this.left = { modifiedMs: (await handle.stat()).mtimeMs };
      return true;
    } finally {
      await handle.close();
    }
  }

  /** Opens the file that had the name when the job started, which may be long ago. */
  private async begin(): Promise<Turn | undefined> {
    const { folder } = this;
    const { name, firstBytes } = folder.followed;
    if (!firstBytes) return undefined;
    const { length: offset, checksum } = firstBytes;
    const found = await folder.open(() =>
      folder.find({ file: name, offset, line: 2, head: checksum, tail: checksum }),
    );
    if (!found) this.warn('has lost the lines that it had when the job started, before they were read');
    return found;
  }

  private async resume(from: FilePosition): Promise<Turn | undefined> {
    const { folder } = this;
    const found = await folder.open(() => folder.find(from));
    if (!found) {
      if (from.rotated) return undefined;
      const verdict = await compare(folder.followed, from);
      throw sourceChanged(isSameFile(verdict) ? 'replaced' : (verdict as Change), from, folder.followed.name);
    }
    const { file, verdict } = found;
    if (file.path !== folder.followed.path && !folder.isRelative(file.path)) {
      this.warn(
        `seems to have become "${file.name}". If it was rotated again since, those lines are not read`,
      );
    }
    if (verdict === 'unfinished' || (verdict === 'finished' && !from.rotated)) return { ...found, from };
    await found.handle.close();
    if (verdict === 'finished') return undefined;
    if (!from.rotated) throw sourceChanged('continued', from, file.name);
    this.warn(
      `was rotated to "${file.name}", whose last line was continued too late. The rest of it is not read`,
    );
    return undefined;
  }

  /** Goes on in the copy that a rotation made before it truncated the file, if there is one. */
  private async afterTruncation({ inode }: LogFile): Promise<Turn | undefined> {
    const { folder } = this;
    const from = this.position?.rotated ? undefined : this.position;
    const copy = from && (await folder.open(() => folder.findRotated(from)));
    this.warn(
      copy
        ? `was truncated. Its rest is read from "${copy.file.name}", but lines written between that copy and the truncation are lost`
        : 'was truncated, and is read again from its start. Lines that had not been read by then may be lost',
    );
    if (copy) return { ...copy, from, isCopy: true };
    // It may have been renamed as well, and then the followed name does not lead back to it.
    return folder.open(() => folder.findRenamed(inode).then((file) => file && { file }));
  }

  private async awaitSuccessor(): Promise<Turn> {
    const { folder } = this;
    const trail = { ...this.left, position: this.position };
    for (let lookedAt: string | undefined; ; await this.watcher.wait()) {
      const version = await folder.version();
      const next = version === lookedAt ? undefined : await folder.open(() => successorOf(trail, folder));
      lookedAt = version;
      if (next?.doubtful) {
        this.warn(
          `was rotated, and the old file is gone. If "${next.doubtful.name}" came after it, its lines are not read`,
        );
      }
      if (next) return next;
    }
  }

  private warn(what: string): void {
    this.following.context.warn(
      new MillraceError('SOURCE_CHANGED', `"${this.folder.followed.name}" ${what}`),
    );
  }
}
