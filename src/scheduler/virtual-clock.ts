import { MinHeap } from '../core/min-heap.js';
import type { Cancel, Clock, TimerKind } from '../core/platform.js';

interface Timer {
  readonly atMs: number;
  readonly number: number;
  readonly isPause: boolean;
  callback: (() => void) | undefined;
}

/** A clock that moves only when it is told to. */
export class VirtualClock implements Clock {
  private readonly timers = new MinHeap<Timer>((a, b) => (a.atMs - b.atMs || a.number - b.number) < 0);
  private timersSet = 0;
  private pauses = 0;

  constructor(
    private nowMs: number,
    private readonly onTimerSet: () => void,
  ) {}

  now(): number {
    return this.nowMs;
  }

  elapsedMs(): number {
    return this.nowMs;
  }

  after(delayMs: number, callback: () => void, kind?: TimerKind): Cancel {
    const timer: Timer = {
      atMs: this.nowMs + Math.max(0, delayMs),
      number: this.timersSet++,
      isPause: kind === 'pause',
      callback,
    };
    this.timers.push(timer);
    if (timer.isPause) this.pauses++;
    this.onTimerSet();
    return () => this.retire(timer);
  }

  /**
   * Moves to the next timer and fires it, if it is due by `limitMs` or stands before the end of a
   * pause. Otherwise it moves to `limitMs`, and gives false.
   */
  fireNext(limitMs: number): boolean {
    while (this.timers.peek() && !this.timers.peek()?.callback) this.timers.pop();
    const timer = this.timers.peek();
    if (!timer || (timer.atMs > Math.max(limitMs, this.nowMs) && this.pauses === 0)) {
      this.nowMs = Math.max(this.nowMs, limitMs);
      return false;
    }
    const { callback } = timer;
    this.retire(timer);
    this.nowMs = timer.atMs;
    callback?.();
    return true;
  }

  private retire(timer: Timer): void {
    if (timer.callback && timer.isPause) this.pauses--;
    timer.callback = undefined;
  }
}
