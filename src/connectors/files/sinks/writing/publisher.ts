import { open, readFile, rename } from 'node:fs/promises';
import { chunksOf, type File, look, remove, syncFolder, writeAt } from './disk.js';
import type { FileChange, Work } from './handle.js';
import { changed, refuseTaken, wrongSize } from './refusals.js';
import type { Series } from './series.js';

/**
 * Makes committed records visible. Nothing else changes a file that a reader can see.
 * Each step is synced before the next, so a file is complete once a later one exists.
 *
 * @example
 * await new Publisher(series).finish(workOf(handle), handle.header);
 */
export class Publisher {
  readonly #series: Series;
  /** The newest file stays open, so that a small commit is one look, one write and one sync. */
  #opened: { readonly file: File; readonly inode: number } | undefined;

  constructor(series: Series) {
    this.#series = series;
  }

  async finish({ append, create, isFirst, foundBytes }: Work, header = ''): Promise<void> {
    const series = this.#series;
    const isRestart = foundBytes !== undefined;
    if (isRestart) await syncFolder(series.folder);
    if (append) await this.#append(append, foundBytes);
    if (create.length > 0) await this.close();
    if (isFirst && series.target.overwrite) await this.#removeAllBut(create[0].name);
    for (const { name, staged = '' } of create) {
      await refuseTaken(series, name, isFirst);
      await rename(series.pathOf(staged), series.pathOf(name));
      await syncFolder(series.folder);
    }
    const newest = (create.at(-1) ?? append)?.name;
    if (series.target.everyMs && newest !== series.plainName && (isRestart || create.length > 0)) {
      await this.#removeUndated(header);
    }
  }

  async close(): Promise<void> {
    const file = this.#opened?.file;
    this.#opened = undefined;
    await file?.close();
  }

  async #append(change: FileChange, foundBytes: number | undefined): Promise<void> {
    const { name, sizeBytes, appendAt = sizeBytes, text, staged } = change;
    const stagedPath = staged && this.#series.pathOf(staged);
    const file = await this.#open(name, foundBytes ?? appendAt);
    if (text) await writeAt(file, appendAt, Buffer.from(text));
    if (stagedPath) {
      let position = appendAt;
      for await (const chunk of chunksOf(stagedPath, 0)) {
        await writeAt(file, position, chunk);
        position += chunk.length;
      }
    }
    if (foundBytes !== undefined && foundBytes > sizeBytes) await file.truncate(sizeBytes);
    if (text || stagedPath || foundBytes !== undefined) await file.datasync();
    if (stagedPath) await remove(stagedPath);
  }

  /** Looks by name each time: writing to a file that was removed or replaced would succeed, and be lost. */
  async #open(name: string, expectedBytes: number): Promise<File> {
    const path = this.#series.pathOf(name);
    const found = await look(path);
    if (found?.size !== expectedBytes) throw wrongSize(this.#series, name, found?.size, expectedBytes);
    this.#opened ??= { file: await open(path, 'r+'), inode: found.ino };
    if (this.#opened.inode !== found.ino) throw changed(this.#series, name, 'was replaced while the job ran');
    return this.#opened.file;
  }

  /** Rolled files of an earlier run would pass for part of this one. The rename replaces `kept` at a stroke. */
  async #removeAllBut(kept: string): Promise<void> {
    const others = (await this.#series.list()).filter((name) => name !== kept);
    for (const name of others) await remove(this.#series.pathOf(name));
    if (others.length > 0) await syncFolder(this.#series.folder);
  }

  /** A job that committed before its first record had no time to name its empty file by. */
  async #removeUndated(header: string): Promise<void> {
    const path = this.#series.pathOf(this.#series.plainName);
    const found = await look(path);
    if (!found?.isFile() || found.size > Buffer.byteLength(header)) return;
    if (found.size > 0 && (await readFile(path, 'utf8')) !== header) return;
    await remove(path);
    await syncFolder(this.#series.folder);
  }
}
