import { MillraceError, messageOf } from '../../core/errors.js';
import type { Progress } from '../../state/commits/commit.js';
import type { Offer } from '../dataflow/mail.js';

/** A source as the sequencer sees it, on the calling thread. */
export interface Feed {
  /** What comes after `progress`, with about `size` records, or `undefined` if nothing is ready. */
  next(
    size: number,
    progress: readonly Progress[],
    isHeld: (partition: number) => boolean,
  ): Offer | undefined;
  /** True if the partition has been asked for records, and is waiting for the world outside to have some. */
  isQuiet(partition: number, progress: readonly Progress[]): boolean;
  /** True if more is about to come, so that this is a poor moment to end an epoch. */
  readonly isFlowing: boolean;
  /** What lies before `progress` will not be asked for again. */
  commit(progress: readonly Progress[]): void;
  /** Takes in nothing more, but still gives what it has accepted. Resolves when what it held open is closed. */
  close(): Promise<void>;
}

/** What a `source()` threw. An error of ours, such as a missing file, keeps its code. */
export function sourceFailure(operator: string, cause: unknown): MillraceError {
  return cause instanceof MillraceError ? Object.assign(cause, { operator }) : failedBy(operator, cause);
}

export function failedBy(operator: string, cause: unknown): MillraceError {
  return new MillraceError('SOURCE_FAILED', `source "${operator}" failed: ${messageOf(cause)}`, {
    operator,
    cause,
  });
}
