import { MillraceError, messageOf } from '../core/errors.js';

/** The warning for a failure that causes no restart, because its actor was already stopping or restarting. */
export function lateFailure(actor: string, cause: unknown): MillraceError {
  const message = `actor "${actor}" failed while it was being stopped or restarted: ${messageOf(cause)}`;
  return new MillraceError('ACTOR_STOPPED', message, { cause });
}

/** True for the reason of an aborted `context.signal`, bare or as the `cause` of Node's `AbortError`. */
export function isCausedByStop(error: unknown): boolean {
  const candidates = [error, error instanceof Error && error.cause];
  return candidates.some((each) => each instanceof MillraceError && each.code === 'ACTOR_STOPPED');
}
