import { MillraceError } from '../core/errors.js';

/** Refuses a callback's promise, which a filter would take for "yes" and which could reject unseen. */
export function synchronous<T>(result: T): T {
  if (!(result instanceof Promise)) return result;
  result.catch(() => {});
  throw new MillraceError('BAD_RECORD', 'its callback returned a promise, and must be synchronous');
}
