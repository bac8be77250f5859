import type { Key } from '../../core/keys.js';
import type { SortedLists } from '../../state/sorted-lists.js';
import type { Span } from './calendar.js';

/**
 * The session that a record at `time` belongs in, and the `parts` that it replaces: none, one, or the two
 * that the record joins. `sessions` are listed by their ends.
 */
export function sessionAt<S extends Span>(
  sessions: SortedLists<S>,
  key: Key,
  time: number,
  gapMs: number,
): Span & { readonly parts: readonly S[] } {
  const parts: S[] = [];
  for (const [, each] of sessions.ascending(key, time)) {
    if (each.start >= time + gapMs) break;
    if (each.end > time) parts.push(each);
  }
  const start = Math.min(time, parts[0]?.start ?? time);
  return { start, end: Math.max(time + gapMs, parts.at(-1)?.end ?? time), parts };
}
