/** The stores that touch the disk. A job that keeps everything in memory never loads this. */
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { storageError } from '../../core/storage-error.js';
import { type CommitStore, VolatileCommitStore } from './commit-store.js';
import { type Disk, realDisk } from './disk.js';
import { DiskLogs } from './disk-logs.js';
import { DurableCommitStore } from './durable-store.js';

export function durableStore(folder: string, disk: Disk = realDisk(folder, true)): CommitStore {
  return new DurableCommitStore(disk);
}

/** For state that is larger than memory, and has no `stateDir`. */
export async function temporaryStore(track: <T>(work: Promise<T>) => Promise<T>): Promise<CommitStore> {
  const folder = await mkdtemp(join(tmpdir(), 'millrace-')).catch((cause) => {
    throw storageError(`make a folder in "${tmpdir()}"`, cause);
  });
  const disk = realDisk(folder, false);
  const logs = new DiskLogs({ ...disk, write: (...what) => track(disk.write(...what)) });
  return new VolatileCommitStore(logs, () => rm(folder, { recursive: true, force: true }));
}
