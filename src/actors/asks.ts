import { MillraceError } from '../core/errors.js';
import type { Cancel, Clock } from '../core/platform.js';
import type { Letter } from './behavior.js';

type Reply = NonNullable<Letter['reply']>;

interface Ask {
  readonly actor: string;
  readonly type: string;
  readonly timeoutMs: number;
  readonly deadlineMs: number;
  readonly reject: (error: unknown) => void;
}

/** The unanswered asks of one thread. They share one timer, as a timer for each costs more than the ask. */
export class Asks {
  private readonly unanswered = new Set<Ask>();
  private alarmMs = Infinity;
  private cancelAlarm: Cancel | undefined;

  constructor(private readonly clock: Clock) {}

  open(
    { name }: { readonly name: string },
    type: string,
    timeoutMs: number,
    resolve: (value: unknown) => void,
    reject: (error: unknown) => void,
  ): Reply {
    const ask = { actor: name, type, timeoutMs, deadlineMs: this.clock.elapsedMs() + timeoutMs, reject };
    this.unanswered.add(ask);
    this.setAlarm(ask.deadlineMs);
    return (failed, value) => {
      if (this.unanswered.delete(ask)) (failed ? reject : resolve)(value);
    };
  }

  rejectAll(errorFor: (actor: string) => unknown): void {
    this.cancelAlarm?.();
    for (const ask of this.unanswered) ask.reject(errorFor(ask.actor));
    this.unanswered.clear();
  }

  private setAlarm(atMs: number): void {
    if (atMs >= this.alarmMs) return;
    this.cancelAlarm?.();
    this.alarmMs = atMs;
    this.cancelAlarm = this.clock.after(atMs - this.clock.elapsedMs(), () => this.expire());
  }

  private expire(): void {
    this.alarmMs = Infinity;
    const nowMs = this.clock.elapsedMs();
    let nextMs = Infinity;
    for (const ask of this.unanswered) {
      if (ask.deadlineMs > nowMs) nextMs = Math.min(nextMs, ask.deadlineMs);
      else {
        this.unanswered.delete(ask);
        const message = `actor "${ask.actor}" did not answer "${ask.type}" within ${ask.timeoutMs}ms`;
        ask.reject(new MillraceError('TIMEOUT', message));
      }
    }
    this.setAlarm(nextMs);
  }
}
