import { type CallLimits, CallSlots } from './call-slots.js';
import type { Caller, CallerContext } from './caller.js';

/** The second argument of a `mapAsync` callback. */
export interface CallContext {
  /** Aborted when the result is no longer wanted: at the timeout, at a restart, and when the job ends. */
  readonly signal: AbortSignal;
}

/** Turns each record into the result of an async call. */
export function mapAsync<T>(
  call: (record: T, context: CallContext) => unknown,
  limits: CallLimits,
  context: CallerContext,
): Caller {
  return new CallSlots(
    (record, attempt, begin) => {
      begin();
      return call(record as T, {
        get signal() {
          return attempt.signal;
        },
      });
    },
    limits,
    context,
  );
}
