import type { ActorContext } from '../../actors/context.js';
import type { Cancel } from '../../core/platform.js';

/** The timers that keep a job going while its partitions are quiet, and no mail wakes the sequencer. */
export class QuietTimers {
  private cancelIdle: Cancel | undefined;
  private cancelHold: Cancel | undefined;

  constructor(
    private readonly context: ActorContext,
    /** Idleness has made something due. */
    private readonly onDue: () => void,
    /** A partition that was held back may go on. */
    private readonly onRelease: () => void,
  ) {
    context.signal.addEventListener('abort', () => this.set(Infinity, Infinity));
  }

  /** Replaces both timers. `Infinity` sets none. */
  set(dueInMs: number, releaseInMs: number): void {
    const { context } = this;
    this.cancelIdle?.();
    this.cancelHold?.();
    this.cancelIdle = dueInMs < Infinity ? context.timer(dueInMs, this.onDue) : undefined;
    this.cancelHold =
      releaseInMs < Infinity ? context.host.clock.after(releaseInMs, this.onRelease, 'pause') : undefined;
  }
}
