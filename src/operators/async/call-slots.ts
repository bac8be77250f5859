import { MillraceError, show } from '../../core/errors.js';
import type { Cancel } from '../../core/platform.js';
import { isPromise } from '../../core/promises.js';
import type { Caller, CallerContext, Outcome } from './caller.js';

export interface CallLimits {
  readonly concurrency: number;
  readonly timeoutMs: number;
  readonly maxRetries: number;
  readonly minBackoffMs: number;
  readonly maxBackoffMs: number;
}

/** Makes one attempt. Its timeout counts from when it calls `begin`. */
export type Try = (record: unknown, attempt: Attempt, begin: () => void) => unknown;

/** With no timeout, a call counts as stuck after this long, unless others have taken nearly as long. */
const STUCK_MS = 10_000;
const STUCK_RATIO = 3;
/** About how many of the latest calls `slotMs` is the mean of. */
const MEAN_OF = 16;

/** One try of one call. Its signal is made only if it is asked for, as that costs more than a quick call. */
export class Attempt {
  /** True once its timeout has begun to run. */
  hasDeadline = false;
  private controller: AbortController | undefined;
  private abortion: { readonly reason: unknown } | undefined;

  constructor(
    readonly record: unknown,
    readonly startMs: number,
  ) {}

  get signal(): AbortSignal {
    this.controller ??= new AbortController();
    if (this.abortion) this.controller.abort(this.abortion.reason);
    return this.controller.signal;
  }

  abort(reason: unknown): void {
    this.abortion = { reason };
    this.controller?.abort(reason);
  }
}

export function timeoutError(timeoutMs: number): MillraceError {
  return new MillraceError('TIMEOUT', `the call had not ended within ${timeoutMs}ms (timeout)`);
}

/** Runs calls in a fixed number of slots. A call keeps its slot between tries, which spares a service that is down. */
export class CallSlots implements Caller {
  free: number;
  slotMs = Infinity;
  /** Oldest first. */
  private readonly running = new Set<Attempt>();
  private settled = 0;
  private longestMs = 0;
  private isWatching = false;

  constructor(
    private readonly call: Try,
    private readonly limits: CallLimits,
    private readonly context: CallerContext,
  ) {
    this.free = limits.concurrency;
    context.signal.addEventListener('abort', () => {
      const attempts = [...this.running];
      this.running.clear();
      for (const attempt of attempts) attempt.abort(context.signal.reason);
    });
  }

  start(record: unknown, settle: (outcome: Outcome) => void): void {
    const { limits, context } = this;
    const startMs = context.clock.elapsedMs();
    let retries = 0;
    const onOutcome = (outcome: Outcome): void => {
      if ('error' in outcome && retries < limits.maxRetries) {
        const backoffMs = Math.min(limits.maxBackoffMs, limits.minBackoffMs * 2 ** Math.min(retries++, 40));
        context.after(backoffMs, () => context.signal.aborted || this.attempt(record, onOutcome));
        return;
      }
      this.free++;
      this.measure(context.clock.elapsedMs() - startMs);
      settle(outcome);
    };
    this.free--;
    this.attempt(record, onOutcome);
  }

  private attempt(record: unknown, onOutcome: (outcome: Outcome) => void): void {
    const { running, context } = this;
    const { timeoutMs } = this.limits;
    const attempt = new Attempt(record, context.clock.elapsedMs());
    let cancelTimer: Cancel | undefined;
    const end = (outcome: Outcome): void => {
      cancelTimer?.();
      if (running.delete(attempt)) onOutcome(outcome);
    };
    const expire = (): void => {
      const error = timeoutError(timeoutMs);
      attempt.abort(error);
      end({ error });
    };
    const begin = (): void => {
      if (timeoutMs === Infinity || !running.has(attempt)) return;
      attempt.hasDeadline = true;
      // If the thread was busy, the answer may be waiting unread. The second timer lets it in first.
      cancelTimer = context.after(timeoutMs, () => {
        cancelTimer = context.after(0, expire);
      });
    };

    running.add(attempt);
    if (!this.isWatching) this.watch();
    let result: unknown;
    try {
      result = this.call(record, attempt, begin);
      if (isPromise(result)) {
        Promise.resolve(result).then(
          (value) => end({ value }),
          (error) => end({ error }),
        );
        return;
      }
    } catch (error) {
      end({ error });
      return;
    }
    end({ value: result });
  }

  private measure(tookMs: number): void {
    const meanMs = this.settled === 0 ? 0 : this.slotMs;
    this.slotMs = meanMs + (tookMs - meanMs) / Math.min(++this.settled, MEAN_OF);
    this.longestMs = Math.max(this.longestMs, tookMs);
  }

  /** One timer serves all calls, since only the oldest can be the first to be stuck. */
  private watch(): void {
    const { context } = this;
    this.isWatching = this.running.size > 0;
    if (!this.isWatching) return;
    const oldest = [...this.running].find((attempt) => !attempt.hasDeadline);
    const ageMs = oldest ? context.clock.elapsedMs() - oldest.startMs : 0;
    const leftMs = Math.max(STUCK_MS, this.longestMs * STUCK_RATIO) - ageMs;
    if (oldest && leftMs <= 0) {
      const problem = `a call has not ended after ${Math.round(ageMs / 1000)}s, and nothing can be committed until it does`;
      const cure = this.limits.timeoutMs === Infinity ? 'give it a timeout' : 'its thread has not started';
      context.warn('STALLED', `${problem}; ${cure}\n  record: ${show(oldest.record)}`);
    }
    context.after(leftMs > 0 ? leftMs : STUCK_MS, () => this.watch());
  }
}
