import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

/** Sees what commits write from outside the job, by the sizes of the files in its `stateDir`. */
export class FolderMeter {
  #folder;
  #sizes;
  #firstLogs;

  constructor(folder) {
    this.#folder = folder;
    this.#sizes = sizesIn(folder);
    this.#firstLogs = [...this.#sizes.keys()].filter(isLog);
  }

  /** The folder's size at the last look. */
  get bytes() {
    return [...this.#sizes.values()].reduce((total, size) => total + size, 0);
  }

  /** True once compaction has replaced every log that was there at first. */
  get isCompacted() {
    return this.#firstLogs.every((name) => !this.#sizes.has(name));
  }

  /** The bytes written since the last look. A log only grows, and any other file is taken as rewritten. */
  look() {
    const before = this.#sizes;
    this.#sizes = sizesIn(this.#folder);
    let written = 0;
    for (const [name, size] of this.#sizes) written += size - (isLog(name) ? (before.get(name) ?? 0) : 0);
    return written;
  }
}

const isLog = (name) => name.endsWith('.log');

function sizesIn(folder) {
  const sizes = new Map();
  for (const name of readdirSync(folder)) {
    // Old logs are removed in the background.
    const stats = statSync(join(folder, name), { throwIfNoEntry: false });
    if (stats?.isFile()) sizes.set(name, stats.size);
  }
  return sizes;
}
