import { type FSWatcher, watch } from 'node:fs';
import { basename, dirname } from 'node:path';

/** How often a file is looked at when nothing reports a change, as on a network drive or behind a link. */
const POLL_MS = 250;

/**
 * Tells when a file is worth another look. It uses the real clock, as the file system does.
 *
 * @example
 * while (!(await hasGrown())) await watcher.wait();
 */
export class Watcher {
  private readonly events: FSWatcher | undefined;
  private hasNews = false;
  private wake: (() => void) | undefined;

  constructor(
    path: string,
    private readonly signal: AbortSignal,
  ) {
    const name = basename(path);
    try {
      // The folder is watched, because a watch on the file would go with it when it is renamed.
      this.events = watch(dirname(path), { persistent: false }, (_, changed) => {
        if (changed === null || changed.startsWith(name)) this.notify();
      }).on('error', () => this.events?.close());
    } catch {
      // The system may be out of watches. Polling still finds everything.
    }
    // Any number of files share the job's signal, and Node warns of a leak at its eleventh listener.
    this.signal = AbortSignal.any([signal]);
    this.signal.addEventListener('abort', this.notify);
  }

  /** Returns when something may have changed since the last call. Throws once the signal is aborted. */
  async wait(atMostMs = POLL_MS): Promise<void> {
    if (!this.hasNews && !this.signal.aborted) {
      const timer = setTimeout(this.notify, Math.min(atMostMs, POLL_MS));
      await new Promise<void>((resolve) => {
        this.wake = resolve;
      });
      clearTimeout(timer);
    }
    this.hasNews = false;
    this.signal.throwIfAborted();
  }

  close(): void {
    this.events?.close();
    this.signal.removeEventListener('abort', this.notify);
  }

  private readonly notify = (): void => {
    this.hasNews = true;
    this.wake?.();
  };
}
