import type { MillraceError } from '../../core/errors.js';
import type { Clock, Executor } from '../../core/platform.js';
import type { Records } from '../../mailbox/records.js';
import type { Tuning } from '../pace.js';

/** How a job ended. `error` is there if it failed or was aborted. */
export interface Outcome {
  readonly error?: MillraceError;
}

/** Where records leave a job, on the calling thread. It takes part in every epoch. */
export interface Port {
  /** Takes records of the open epoch. */
  write(records: Records): void;
  /** The barrier has arrived, so what has been written belongs to the next commit. */
  prepare(): void;
  commit(epoch: number): void;
  /** Forgets what was not committed. */
  rollBack(): void;
  end(outcome: Outcome): void;
  /** Its reader has left, so nothing need be made for it. */
  readonly isCancelled?: boolean;
  /** So much waits for its reader that the sources should pause. */
  readonly isFull?: boolean;
  /** So much waits for a commit that the epoch should end. */
  readonly wantsCommit?: boolean;
  readonly dropped?: number;
}

export interface PortSetup {
  readonly name: string;
  readonly job: string;
  /** True for `delivery: 'at-least-once'`. */
  readonly releasesAtOnce: boolean;
  readonly tuning: Tuning;
  readonly clock: Clock;
  readonly executor: Executor;
  /** Tells the job that one of the port's flags has changed. */
  wake(): void;
  warn(warning: MillraceError): void;
}
