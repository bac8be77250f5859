import type { LogFile, LogFolder } from './log-folder.js';
import { successorOf } from './succession.js';
import type { Lull } from './tail.js';
import type { Watcher } from './watcher.js';

/** With no newer file in sight, a line without an end is taken as it is after this many grace times. */
const GRACES_FOR_LAST_LINE = 5;
/** A writer that never lets go of the old file holds up the new one for this many. */
const GRACES_AT_MOST = 10;

/**
 * Decides when an open file has ended. That is never while it has the followed name. Once it has lost
 * it, its writer may not know yet, so it ends when a newer file has content and it has itself gone quiet.
 *
 * @example
 * tail(handle, 0, (lull) => grace.awaitMore(lull));
 */
export class Grace {
  /** True if the file was given up while it was still being written. */
  wasCutShort = false;
  private leftAtMs: number | undefined;
  private succeededAtMs: number | undefined;
  private lookedAt: string | undefined;

  constructor(
    private readonly file: LogFile,
    private readonly folder: LogFolder,
    private readonly watcher: Watcher,
    private readonly graceMs: number,
  ) {}

  /** Waits for a reason to look at the file again, or gives false if it has ended. */
  async awaitMore(lull: Lull): Promise<boolean> {
    const remainingMs = (await this.endsAtMs(lull)) - performance.now();
    if (remainingMs > 0) await this.watcher.wait(remainingMs);
    return remainingMs > 0;
  }

  private async endsAtMs({ sinceMs, isMidLine, isDeleted }: Lull): Promise<number> {
    const { graceMs } = this;
    if ((await this.folder.current())?.inode === this.file.inode) {
      this.leftAtMs = this.succeededAtMs = undefined;
      return Infinity;
    }
    const now = performance.now();
    this.leftAtMs ??= now;
    if (this.succeededAtMs === undefined && (await this.hasSuccessor())) this.succeededAtMs = now;
    const quietSinceMs = Math.max(sinceMs, this.leftAtMs);
    if (this.succeededAtMs === undefined) {
      if (isDeleted) return quietSinceMs + graceMs;
      return isMidLine ? quietSinceMs + GRACES_FOR_LAST_LINE * graceMs : Infinity;
    }
    const latestMs = this.succeededAtMs + GRACES_AT_MOST * graceMs;
    this.wasCutShort = latestMs < quietSinceMs + graceMs;
    return Math.min(latestMs, quietSinceMs + graceMs);
  }

  private async hasSuccessor(): Promise<boolean> {
    const version = await this.folder.version();
    if (version === this.lookedAt) return false;
    this.lookedAt = version;
    return (await successorOf({ inode: this.file.inode }, this.folder)) !== undefined;
  }
}
