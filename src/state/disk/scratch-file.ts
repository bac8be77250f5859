import { randomUUID } from 'node:crypto';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { getSystemErrorName } from 'node:util';
import * as lmdb from 'lmdb';
import { storageError } from '../../core/storage-error.js';

export interface Item {
  readonly key: Buffer;
  readonly value: Buffer;
}

/** The same on every system, so that blocks can be cut to fit. */
export const PAGE_BYTES = 4096;
/** More than lmdb's lock file needs for the readers that we allow. */
const LOCK_BYTES = 4096;
const MAX_READERS = 8;
const REMOVALS_PER_TRANSACTION = 4096;

/** A sorted map of bytes in a private lmdb environment. Nothing is synced, and nothing outlives it. */
export class ScratchFile {
  private readonly path: string;
  private readonly database: lmdb.RootDatabase<Buffer, Buffer>;

  constructor(private readonly folder: string) {
    this.path = join(folder, `scratch-${randomUUID()}`);
    try {
      mkdirSync(folder, { recursive: true });
      // lmdb writes to its lock file through a memory map, where a full disk would be a SIGBUS.
      // Writing the file first claims its space. `useWritemap` stays off for the same reason.
      writeFileSync(`${this.path}-lock`, Buffer.alloc(LOCK_BYTES), { mode: 0o600 });
      writeFileSync(this.path, '', { mode: 0o600 });
      this.database = lmdb.open({
        path: this.path,
        noSubdir: true,
        noSync: true,
        pageSize: PAGE_BYTES,
        maxReaders: MAX_READERS,
        keyEncoding: 'binary',
        encoding: 'binary',
      });
    } catch (error) {
      throw this.failure('create', error);
    } finally {
      this.unlink();
    }
  }

  /** The first item from `start` on, and before `end`. */
  first(start: Buffer, end: Buffer): Item | undefined {
    try {
      for (const item of this.database.getRange({ start, end })) return item;
      return undefined;
    } catch (error) {
      throw this.failure('read', error);
    }
  }

  put(items: readonly Item[]): void {
    this.write(() => {
      for (const { key, value } of items) this.database.putSync(key, value);
    });
  }

  /** Removes the items from `start` on, and before `end`. */
  remove(start: Buffer, end: Buffer): void {
    let keys: Buffer[] = [];
    do {
      this.write(() => {
        keys = Array.from(this.database.getKeys({ start, end, limit: REMOVALS_PER_TRANSACTION }));
        for (const key of keys) this.database.removeSync(key);
      });
    } while (keys.length === REMOVALS_PER_TRANSACTION);
  }

  close(): void {
    // With no asynchronous write under way, it is closed when this returns.
    void this.database.close();
    this.unlink();
  }

  private write(change: () => void): void {
    try {
      this.database.transactionSync(change);
    } catch (error) {
      throw this.failure('write to', error);
    }
  }

  private unlink(): void {
    for (const path of [this.path, `${this.path}-lock`]) {
      try {
        rmSync(path, { force: true });
      } catch {
        // Windows keeps an open file, so `close` tries again.
      }
    }
  }

  private failure(verb: string, error: unknown): Error {
    const cause = error as { code?: unknown };
    // lmdb gives the system's errors by number.
    if (typeof cause.code === 'number' && cause.code > 0) cause.code = getSystemErrorName(-cause.code);
    return storageError(`${verb} the disk store's file in ${this.folder}`, cause);
  }
}
