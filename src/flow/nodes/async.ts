/** The nodes behind `mapAsync`, `offload` and `throttle`. */

import { aDuration, type Duration, toMs } from '../../core/duration.js';
import {
  aBoolean,
  aFunction,
  anInteger,
  anObject,
  check,
  checkOptions,
  type Rules,
  rule,
} from '../../core/options.js';
import type { CallLimits } from '../../operators/async/call-slots.js';
import { callStage } from '../../operators/async/caller.js';
import { type CallContext, mapAsync } from '../../operators/async/map-async.js';
import { offload } from '../../operators/async/offload.js';
import { Throttle } from '../../operators/async/throttle.js';
import type { OperatorOptions } from '../../plan/plan.js';
import { MAX_THREADS, usableCores } from '../../scheduler/cores.js';
import { type Backoff, backoffLimits } from '../../supervisor/restart-budget.js';
import { after, type NodeRef, operatorRules } from '../graph-builder.js';
import { aFiniteDuration, checkRate, whereOf } from './options.js';

export type { CallContext };

/** The last argument of `mapAsync`. */
export interface MapAsyncOptions extends OperatorOptions {
  /** The calls that may be under way at once, in the whole job. Default: 8. */
  readonly concurrency?: number;
  /** If false, a result need not wait for those of earlier records. Default: true. */
  readonly ordered?: boolean;
  /** How long each try may take. Default: for ever. */
  readonly timeout?: Duration;
  /**
   * How often a call that failed or timed out is tried again, before `onError` applies. The pause
   * starts at `backoff.min` (100 ms) and doubles up to `backoff.max` (30 s). Default: 0.
   */
  readonly retry?: number | { readonly maxRetries?: number; readonly backoff?: Backoff };
}

/** The last argument of `offload`. */
export interface OffloadOptions extends OperatorOptions {
  /** The calls that may run at once, each on a thread. Default: the cores that the process may use. */
  readonly concurrency?: number;
  /** How long a call may run before it is killed. Default: for ever. */
  readonly timeout?: Duration;
}

const DEFAULT_CONCURRENCY = 8;
const DEFAULT_MAX_RETRIES = 3;
const DEFAULT_BACKOFF_MS = 100;

const aTimeout = rule(
  "a duration above 0, such as '10s'",
  (value) => aDuration.accepts(value) && toMs(value) > 0,
);

const mapAsyncRules: Rules = {
  concurrency: anInteger(1),
  ordered: aBoolean,
  timeout: aTimeout,
  retry: {
    expected: 'a whole number of 0 or more, or { maxRetries, backoff }',
    accepts: (value) => anInteger(0).accepts(value) || anObject.accepts(value),
    fields: {
      maxRetries: anInteger(0),
      backoff: { ...anObject, fields: { min: aFiniteDuration, max: aDuration } },
    },
  },
};

const offloadRules: Rules = { concurrency: anInteger(1, MAX_THREADS), timeout: aTimeout };

function limitsOf(where: string, options: MapAsyncOptions | undefined, concurrency: number): CallLimits {
  const { retry = 0, timeout = Infinity } = options ?? {};
  const { maxRetries = DEFAULT_MAX_RETRIES, backoff = {} } =
    typeof retry === 'number' ? { maxRetries: retry } : retry;
  return {
    concurrency: options?.concurrency ?? concurrency,
    timeoutMs: toMs(timeout),
    maxRetries,
    ...backoffLimits(where, backoff, DEFAULT_BACKOFF_MS),
  };
}

export function addMapAsync<T>(
  node: NodeRef,
  call: (record: T, context: CallContext) => unknown,
  options: MapAsyncOptions | undefined,
): NodeRef {
  const where = whereOf('mapAsync', options);
  check(where, 'its first argument', call, aFunction);
  checkOptions(where, options, { ...mapAsyncRules, ...operatorRules });
  const limits = limitsOf(where, options, DEFAULT_CONCURRENCY);
  const stage = callStage({
    slots: limits.concurrency,
    ordered: options?.ordered ?? true,
    create: (context) => mapAsync(call, limits, context),
  });
  return after(node, { kind: 'mapAsync', options, rules: mapAsyncRules, stages: [stage] });
}

export function addOffload<T>(
  node: NodeRef,
  work: (record: T) => unknown,
  options: OffloadOptions | undefined,
): NodeRef {
  const where = whereOf('offload', options);
  check(where, 'its first argument', work, aFunction);
  checkOptions(where, options, { ...offloadRules, ...operatorRules });
  const limits = limitsOf(where, options, usableCores());
  const stage = callStage({
    slots: limits.concurrency,
    ordered: true,
    work,
    create: (context) => offload(work, limits, context),
  });
  return after(node, { kind: 'offload', options, rules: offloadRules, stages: [stage] });
}

export function addThrottle(
  node: NodeRef,
  limit: number,
  per: Duration,
  options: OperatorOptions | undefined,
): NodeRef {
  checkRate(whereOf('throttle', options), limit, per);
  const perMs = toMs(per);
  const stage = callStage({
    slots: limit,
    ordered: true,
    settlesAtOnce: true,
    create: (context) => new Throttle(limit, perMs, context),
  });
  return after(node, { kind: 'throttle', options, config: { limit, perMs }, stages: [stage] });
}
