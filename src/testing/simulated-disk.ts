import {
  closeSync,
  existsSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  truncateSync,
  writeFileSync,
  writeSync,
} from 'node:fs';
import { join } from 'node:path';
import type { Line, SeededScheduler } from '../scheduler/seeded-scheduler.js';
import type { Disk } from '../state/commits/disk.js';

interface Pending {
  /** Leaves what a power cut in the middle of it might. */
  tear(): void;
  fail(error: unknown): void;
}

/**
 * A real folder, whose changes happen in an order that the seed decides, and whose power can be cut.
 * It never syncs: it only remembers what a sync would have made safe.
 */
export class SimulatedDisk implements Disk {
  private readonly lines: readonly Line[];
  private readonly pending = new Set<Pending>();
  /** For each name that has been made, renamed or removed since the folder was synced: what it held then. */
  private readonly unsynced = new Map<string, Buffer | undefined>();
  private outage: { readonly error: unknown } | undefined;

  constructor(
    readonly folder: string,
    private readonly scheduler: SeededScheduler,
  ) {
    this.lines = [scheduler.line(), scheduler.line(), scheduler.line()];
  }

  write(name: string, position: number, pieces: readonly Uint8Array[]): Promise<void> {
    const whole = Buffer.concat(pieces);
    const put = (bytes: Buffer): void => {
      if (position === 0) this.remember(name);
      const file = openSync(join(this.folder, name), position === 0 ? 'w' : 'r+');
      writeSync(file, bytes, 0, bytes.length, position);
      closeSync(file);
    };
    // A torn write is cut short, and its last part may be zeros that only seem to have been written.
    const tear = (): void => {
      const bytes = whole.subarray(0, this.upTo(whole.length));
      put(bytes.fill(0, this.scheduler.pick([bytes.length, this.upTo(bytes.length)])));
    };
    return this.later(() => put(whole), tear);
  }

  truncate(name: string, bytes: number): Promise<void> {
    return this.later(() => truncateSync(join(this.folder, name), bytes));
  }

  rename(from: string, to: string): Promise<void> {
    return this.later(() => {
      for (const name of [from, to]) this.remember(name);
      renameSync(join(this.folder, from), join(this.folder, to));
    });
  }

  remove(name: string): Promise<void> {
    return this.later(() => {
      this.remember(name);
      rmSync(join(this.folder, name), { force: true });
    });
  }

  syncFolder(): Promise<void> {
    return this.later(() => this.unsynced.clear());
  }

  /** Tears what is under way, undoes some of what is not synced, and fails everything until `powerOn`. */
  cutPower(error: unknown): void {
    this.outage = { error };
    for (const { tear, fail } of this.pending) {
      if (this.scheduler.random() < 0.7) tear();
      fail(error);
    }
    this.pending.clear();
    for (const [name, before] of this.unsynced) {
      if (this.scheduler.random() < 0.5) continue;
      if (before) writeFileSync(join(this.folder, name), before);
      else rmSync(join(this.folder, name), { force: true });
    }
    this.unsynced.clear();
  }

  powerOn(): void {
    this.outage = undefined;
  }

  private upTo(limit: number): number {
    return Math.floor(this.scheduler.random() * (limit + 1));
  }

  private remember(name: string): void {
    const path = join(this.folder, name);
    if (!this.unsynced.has(name)) this.unsynced.set(name, existsSync(path) ? readFileSync(path) : undefined);
  }

  private later(change: () => void, tear: () => void = () => {}): Promise<void> {
    if (this.outage) return Promise.reject(this.outage.error);
    return new Promise((resolve, fail) => {
      const pending = { tear, fail };
      this.pending.add(pending);
      this.scheduler.pick(this.lines).push(() => {
        if (!this.pending.delete(pending)) return;
        try {
          resolve(change());
        } catch (error) {
          fail(error);
        }
      });
    });
  }
}
