import { aModule } from '../core/definitions.js';
import { aName, anObjectOf, aSignal, oneOf, type Rules } from '../core/options.js';
import type { ErrorPolicy } from '../plan/plan.js';
import { aThreadCount } from '../scheduler/cores.js';
import { aBackoff, aRestartCount, type Backoff } from '../supervisor/restart-budget.js';
import { anErrorPolicy } from './graph-builder.js';

/** The last argument of `start` and `collect`. */
export interface JobOptions {
  /** Worker threads. With 0, everything runs on the calling thread. Default: the cores that may be used. */
  readonly threads?: number;
  /** `'exactly-once'` (the default) holds output until it is committed. `'at-least-once'` does not. */
  readonly delivery?: 'exactly-once' | 'at-least-once';
  /** Default: `'restart'`. */
  readonly onError?: ErrorPolicy;
  /** Default: 3 restarts for one place in the input, after 20 ms and then twice as long each time. */
  readonly restart?: { readonly maxRestarts?: number; readonly backoff?: Backoff };
  /** Aborts the job. */
  readonly signal?: AbortSignal;
  /** In a bundled program, the built file that holds the definitions. */
  readonly module?: string | URL;
  /** Shown in warnings and errors. */
  readonly name?: string;
}

export const jobRules: Rules = {
  threads: aThreadCount,
  delivery: oneOf('exactly-once', 'at-least-once'),
  onError: anErrorPolicy,
  restart: anObjectOf({ maxRestarts: aRestartCount, backoff: aBackoff }),
  signal: aSignal,
  module: aModule,
  name: aName,
};
