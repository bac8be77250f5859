/**
 * The contract of a stage whose results take time.
 *
 * The host must:
 * - start a call for each record, in the order of the stream, and only while `free` is above 0;
 * - go on starting calls while earlier ones are under way, as far as its memory allows;
 * - pass each outcome on as an operator's result or failure, and keep barriers and watermarks behind it;
 * - abort `signal` when it wants no more outcomes, and ignore those that still come.
 *
 * A caller must:
 * - settle each call once, at once or later, and never throw;
 * - call `wake` when `free` has grown for another reason than a call that settled.
 */
import type { Cancel, Clock } from '../../core/platform.js';
import type { OperatorContext, Stage } from '../operator.js';

export type Outcome = { readonly value: unknown } | { readonly error: unknown };

export interface Caller {
  /** How many calls could start now. */
  readonly free: number;
  /** How long a call keeps its slot, lately. `Infinity` until that is known. */
  readonly slotMs: number;
  start(record: unknown, settle: (outcome: Outcome) => void): void;
  /** As an operator's. */
  save?(): unknown;
}

/** Runs the stage's `work` where aborting `signal` kills it. `onBegin` is called when it gets its turn. */
export type RunApart = (record: unknown, signal: AbortSignal, onBegin: () => void) => Promise<unknown>;

export interface CallerContext extends Pick<OperatorContext, 'restored' | 'warn'> {
  readonly clock: Pick<Clock, 'now' | 'elapsedMs'>;
  readonly signal: AbortSignal;
  /** Absent if the job has no such place. */
  readonly runApart: RunApart | undefined;
  /** A timer that ends with the stage. */
  after(delayMs: number, callback: () => void): Cancel;
  wake(): void;
}

export interface Calls {
  /** The most that `free` can be. */
  readonly slots: number;
  /** If false, an outcome need not wait for those before it. */
  readonly ordered: boolean;
  /** True if a call settles at once, and only its slot stays taken. */
  readonly settlesAtOnce?: boolean;
  /** What `runApart` runs. */
  readonly work?: (record: never) => unknown;
  create(context: CallerContext): Caller;
}

/** One copy sees all records, which is what makes its limits hold for the whole job. */
export function callStage(calls: Calls): Stage {
  return { needs: 'all', ignores: ['keys'], calls, create: () => ({}) };
}
