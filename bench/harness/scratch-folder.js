import { mkdirSync, rmSync } from 'node:fs';
import { constants, tmpdir } from 'node:os';
import { join } from 'node:path';

const folderOf = (pid) => join(tmpdir(), 'millrace-bench', `scratch-${pid}`);

/**
 * Makes an empty folder beside the input files, which lasts as long as this process. Call it once.
 * Where the temp folder is in memory, syncs cost nothing: point `TMPDIR` at a real disk.
 */
export function scratchFolder() {
  removeScratchFolder(process.pid);
  mkdirSync(folderOf(process.pid), { recursive: true });
  process.once('exit', () => removeScratchFolder(process.pid));
  for (const signal of ['SIGINT', 'SIGTERM']) {
    process.once(signal, () => process.exit(128 + constants.signals[signal]));
  }
  return folderOf(process.pid);
}

/** Does nothing if that process has no such folder. */
export function removeScratchFolder(pid) {
  rmSync(folderOf(pid), { recursive: true, force: true, maxRetries: 3 });
}
