import { Fifo } from '../core/fifo.js';
import type { Clock, Executor } from '../core/platform.js';

/** How long one actor may go on taking messages while others wait. */
const TURN_MS = 0.5;
/** How long all of them together may keep the event loop from I/O, timers and other threads' mail. */
const SLICE_MS = 2;

/** The executor of a real thread: actors take turns, first come, first served. */
export class RunQueue implements Executor {
  private readonly tasks = new Fifo<() => void>();
  private readonly idleTasks = new Fifo<() => void>();
  private sliceIsDue = false;
  private turnStartMs = 0;

  constructor(private readonly clock: Clock) {}

  schedule(task: () => void): void {
    this.tasks.push(task);
    this.requestSlice();
  }

  beforeIdle(task: () => void): void {
    this.idleTasks.push(task);
    this.requestSlice();
  }

  turnIsOver(): boolean {
    return this.clock.elapsedMs() - this.turnStartMs >= TURN_MS;
  }

  track<T>(work: Promise<T>): Promise<T> {
    return work;
  }

  private requestSlice(): void {
    if (this.sliceIsDue) return;
    this.sliceIsDue = true;
    setImmediate(this.runSlice);
  }

  private readonly runSlice = (): void => {
    const startMs = this.clock.elapsedMs();
    try {
      this.turnStartMs = startMs;
      while (this.tasks.length > 0 && this.turnStartMs - startMs < SLICE_MS) {
        this.tasks.shift()?.();
        this.turnStartMs = this.clock.elapsedMs();
      }
      while (this.idleTasks.length > 0) this.idleTasks.shift()?.();
    } finally {
      this.sliceIsDue = false;
      if (this.tasks.length + this.idleTasks.length > 0) this.requestSlice();
    }
  };
}
