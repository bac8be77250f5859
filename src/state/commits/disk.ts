import { open, rename, rm, truncate } from 'node:fs/promises';
import { join } from 'node:path';

/**
 * The changes that a commit store makes to its folder. A power cut may tear any that has not
 * resolved, and may undo the making, renaming or removing of a file until `syncFolder` has.
 */
export interface Disk {
  readonly folder: string;
  /** Writes from `position` on, and syncs. At position 0 the file is made, or emptied first. */
  write(name: string, position: number, pieces: readonly Uint8Array[]): Promise<void>;
  truncate(name: string, bytes: number): Promise<void>;
  rename(from: string, to: string): Promise<void>;
  /** Does nothing if there is no such file. */
  remove(name: string): Promise<void>;
  syncFolder(): Promise<void>;
}

/** Without `syncs` it is for files that nobody needs after a crash. */
export function realDisk(folder: string, syncs: boolean): Disk {
  return {
    folder,
    async write(name, position, pieces) {
      const file = await open(join(folder, name), position === 0 ? 'w' : 'r+');
      try {
        const bytes = Buffer.concat(pieces);
        // A write that fills the disk comes back short, and only the next one says why.
        for (let done = 0; done < bytes.length; ) {
          done += (await file.write(bytes, done, bytes.length - done, position + done)).bytesWritten;
        }
        if (syncs) await file.datasync();
      } finally {
        await file.close();
      }
    },
    truncate: (name, bytes) => truncate(join(folder, name), bytes),
    rename: (from, to) => rename(join(folder, from), join(folder, to)),
    remove: (name) => rm(join(folder, name), { force: true }),
    syncFolder: async () => (syncs ? syncFolder(folder) : undefined),
  };
}

export async function syncFolder(path: string): Promise<void> {
  if (process.platform === 'win32') return; // Windows can't open a folder to sync it.
  const folder = await open(path, 'r');
  await folder.sync().finally(() => folder.close());
}
