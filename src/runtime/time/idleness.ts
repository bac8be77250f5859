/** What idle partitions do to watermarks, worked out ahead, so that a quiet job can sleep until it matters. */
import type { Silence } from '../../operators/partition-time.js';
import type { Timeline } from './timelines.js';
import type { WatchedPartition } from './watched-partition.js';

/** For a partition that has had no record: the least watermark of those that have, or where the last ended. */
export function othersAmong(partitions: readonly WatchedPartition[], clock?: number): Silence['others'] {
  let least = Infinity;
  let lastEnded = -Infinity;
  for (const { times, isDone } of partitions) {
    for (const { watermark, follows } of times.values()) {
      if (follows) continue;
      if (isDone) lastEnded = Math.max(lastEnded, watermark);
      else least = Math.min(least, watermark);
    }
  }
  if (least < Infinity) return { watermark: least, isFinal: false };
  const watermark = clock ?? lastEnded;
  const isFinal = partitions.every(({ source, isDone }) => isDone || !source.isBounded);
  return watermark > -Infinity ? { watermark, isFinal } : undefined;
}

/**
 * How long until idleness takes the next step in bringing `timeline` to `target`. It is `Infinity` if
 * that needs a record, and `undefined` if the timeline is there already.
 */
export function idleMsUntil(
  target: number,
  timeline: Timeline,
  partitions: readonly WatchedPartition[],
  others: Silence['others'],
): number | undefined {
  let ownMs: number | undefined;
  let followingMs: number | undefined;
  for (const { times, hasEnded, isAwaited, waitedMs } of partitions) {
    const time = times.get(timeline);
    if (!time || hasEnded || time.watermark >= target) continue;
    const untilIdleMs = isAwaited ? time.idleFromMs - waitedMs : Infinity;
    if (!time.follows) ownMs = Math.max(ownMs ?? 0, untilIdleMs + target - time.watermark);
    else {
      const canFollow = others && (others.isFinal || others.watermark >= target);
      followingMs = Math.max(followingMs ?? 0, canFollow ? untilIdleMs : Infinity);
    }
  }
  // Those that follow can only do so once the others have got there.
  return ownMs ?? followingMs;
}
