import { MillraceError } from '../../../../core/errors.js';
import { storageError } from '../../../../core/storage-error.js';
import type { Layout } from '../format.js';
import { Batch, type Progress } from './batch.js';
import { remove } from './disk.js';
import { removeFirstHandle, saveFirstHandle } from './first-handle.js';
import { endAlike, type Handle, workOf } from './handle.js';
import { Publisher } from './publisher.js';
import type { Recovery } from './recovery.js';
import { refuseTaken } from './refusals.js';
import type { Series } from './series.js';

interface Setup {
  readonly series: Series;
  readonly layout: Layout | undefined;
  readonly keepsFirstHandle: boolean;
  /** Frees the path for another sink. */
  readonly release: () => void;
}

/**
 * One open file sink. Records wait in a `Batch`, which `prepare` seals and `commit` gives to the `Publisher`.
 *
 * @example
 * await writer.write(['1\n']);
 * await writer.commit(await writer.prepare());
 */
export class FileWriter {
  readonly #setup: Setup;
  readonly #publisher: Publisher;
  #committed: { readonly handle?: Handle; readonly progress: Progress };
  /** What was prepared, by this process or an earlier one. It has no handle if the job stored none. */
  #prepared: (Recovery & { readonly handle?: Handle }) | undefined;
  #batch: Batch | undefined;
  #hasThrown = false;

  constructor(setup: Setup, handle: Handle | undefined, recovery: Recovery | undefined) {
    this.#setup = setup;
    this.#publisher = new Publisher(setup.series);
    this.#committed = { progress: { header: undefined } };
    this.#prepared = recovery && { ...recovery, handle };
  }

  write(records: readonly string[]): Promise<void> {
    return this.#onDisk(() => this.#openBatch().write(records));
  }

  prepare(): Promise<Handle> {
    return this.#onDisk(async () => {
      const { series, keepsFirstHandle } = this.#setup;
      const { handle, progress } = await this.#openBatch().seal();
      const work = workOf(handle);
      // The commit looks again, but by then the job can't take its own commit back.
      for (const { name } of work.create) await refuseTaken(series, name, work.isFirst);
      if (work.isFirst && keepsFirstHandle) await saveFirstHandle(series, handle);
      this.#batch = undefined;
      this.#prepared = { handle, work, progress };
      return handle;
    });
  }

  async commit(handle: Handle): Promise<void> {
    if (endAlike(handle, this.#prepared?.handle)) return this.#onDisk(() => this.#publish());
    if (endAlike(handle, this.#committed.handle)) return;
    const { name } = this.#setup.series.target.format;
    throw new MillraceError('SINK_FAILED', `${name}: commit was given a handle that is not the newest`);
  }

  abort(): Promise<void> {
    return this.#onDisk(async () => {
      const { series } = this.#setup;
      // No commit is called for files that the job has no handle of, yet a reader may have seen them.
      if (!this.#prepared?.handle) await this.#publish();
      this.#prepared = undefined;
      await this.#discardBatch();
      for (const name of await series.listStaged()) await remove(series.pathOf(name));
    });
  }

  /** After a failure the job may have stored no handle, so the copy of the first one must stay. */
  close(jobHasFailed: boolean): Promise<void> {
    return this.#onDisk(async () => {
      try {
        await this.#publisher.close().finally(() => this.#discardBatch());
        if (!jobHasFailed && !this.#hasThrown) await removeFirstHandle(this.#setup.series);
      } finally {
        this.#setup.release();
      }
    });
  }

  #openBatch(): Batch {
    if (this.#batch) return this.#batch;
    const { series, layout } = this.#setup;
    const { header, tip } = (this.#prepared ?? this.#committed).progress;
    const fixed = series.target.format.header;
    this.#batch = new Batch(series, layout, { header: typeof fixed === 'string' ? fixed : header, tip });
    return this.#batch;
  }

  async #discardBatch(): Promise<void> {
    const batch = this.#batch;
    this.#batch = undefined;
    await batch?.discard();
  }

  async #publish(): Promise<void> {
    if (!this.#prepared) return;
    const { handle, work, progress } = this.#prepared;
    await this.#publisher.finish(work, progress.header);
    this.#committed = { handle, progress };
    this.#prepared = undefined;
  }

  async #onDisk<T>(act: () => Promise<T>): Promise<T> {
    try {
      return await act();
    } catch (error) {
      this.#hasThrown = true;
      const { series } = this.#setup;
      throw storageError(`write ${series.show(series.plainName)}`, error);
    }
  }
}
