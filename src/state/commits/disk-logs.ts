import { join } from 'node:path';
import { storageError } from '../../core/storage-error.js';
import type { LogRef } from './commit.js';
import type { Disk } from './disk.js';
import { frame } from './log-file.js';
import { type LogContent, Logs } from './logs.js';

export const LOG_NAME = /^(?:state|output)-([1-9]\d*)\.log$/;

/** Appended chunks wait for the commit, unless there is this much of them. */
const WRITE_BYTES = 4 * 1024 * 1024;

interface OpenLog {
  end: LogRef;
  /** The frames from `start` on, which have not been handed to the disk. */
  waiting: Uint8Array[];
  start: number;
  writing: Promise<void>;
}

/** Logs as files. Each is written in order, and all of them side by side. */
export class DiskLogs extends Logs {
  private readonly open = new Map<string, OpenLog>();
  private readonly work = new Set<Promise<void>>();
  private hasNewFiles = false;
  private failure: { readonly error: unknown } | undefined;

  /** `found` are the logs that the folder holds. `beforeWrite` is awaited before any is added to them. */
  constructor(
    private readonly disk: Disk,
    found: readonly string[] = [],
    private readonly beforeWrite?: () => Promise<void>,
  ) {
    super();
    for (const name of found) {
      this.settled.add(name);
      this.nextNumber = Math.max(this.nextNumber, Number(LOG_NAME.exec(name)?.[1]) + 1);
    }
  }

  append(name: string, chunk: Uint8Array): LogRef {
    const log = this.open.get(name) ?? this.begin(name);
    const framed = frame(log.end, chunk);
    log.end = framed.log;
    log.waiting.push(framed.header, chunk);
    if (log.end.bytes - log.start >= WRITE_BYTES) this.write(log);
    return log.end;
  }

  contentOf({ name, bytes, checksum }: LogRef): LogContent {
    return { folder: this.disk.folder, name, bytes, checksum };
  }

  override async flush(): Promise<void> {
    const logs = [...this.open.values()];
    const { hasNewFiles } = this;
    this.hasNewFiles = false;
    for (const log of logs) this.write(log);
    await Promise.all(logs.map(({ writing }) => writing));
    if (this.failure) throw this.failure.error;
    if (hasNewFiles) await this.disk.syncFolder();
  }

  override async settle(): Promise<void> {
    await Promise.all(this.work);
  }

  /** Takes back all that this process wrote beyond `committed`, so that a failed commit leaves no trace. */
  async undo(committed: readonly LogRef[]): Promise<void> {
    await this.settle();
    for (const [name, { start }] of this.open) {
      const bytes = committed.find((log) => log.name === name)?.bytes ?? 0;
      if (start > bytes) await (bytes === 0 ? this.disk.remove(name) : this.disk.truncate(name, bytes));
    }
  }

  protected remove(name: string): void {
    const writing = this.open.get(name)?.writing ?? Promise.resolve();
    this.open.delete(name);
    // A file that stays does no harm, and the next start tries again.
    this.track(writing.then(() => this.disk.remove(name)).catch(() => {}));
  }

  private begin(name: string): OpenLog {
    const log = { end: { name, bytes: 0, checksum: 0 }, waiting: [], start: 0, writing: Promise.resolve() };
    this.open.set(name, log);
    this.hasNewFiles = true;
    return log;
  }

  private write(log: OpenLog): void {
    const { waiting, start, end } = log;
    if (waiting.length === 0) return;
    log.waiting = [];
    log.start = end.bytes;
    log.writing = log.writing.then(async () => {
      try {
        await this.beforeWrite?.();
        if (!this.failure) await this.disk.write(end.name, start, waiting);
      } catch (cause) {
        this.failure ??= { error: storageError(`write "${join(this.disk.folder, end.name)}"`, cause) };
      }
    });
    this.track(log.writing);
  }

  private track(work: Promise<void>): void {
    this.work.add(work);
    void work.then(() => this.work.delete(work));
  }
}
