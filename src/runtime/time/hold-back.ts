/**
 * Holds back partitions that run ahead of those that they meet, as operators must keep all that lies
 * in between. It can't deadlock: only a partition that is being read holds others, the one furthest
 * behind is never held, and one that has nothing to give soon stops holding.
 */
import { InputFeed } from '../feeds/input-feed.js';
import type { WatchedPartition } from './watched-partition.js';

/** A source that waits for data gets this long to find some, before the others go on without it. */
const PATIENCE_MS = 1000;

/** The partitions of one meeting. */
export class HoldBack {
  /** The least watermarks among the partitions that hold others, and among the bounded ones of those. */
  private least = Infinity;
  private leastBounded = Infinity;
  /** How long until a quiet partition stops holding. */
  patienceLeftMs = Infinity;

  constructor(private readonly partitions: readonly WatchedPartition[]) {}

  update(): void {
    this.least = this.leastBounded = this.patienceLeftMs = Infinity;
    for (const partition of this.partitions) {
      if (!partition.isBeingRead || !this.holdsOthers(partition)) continue;
      this.least = Math.min(this.least, partition.watermark);
      if (partition.source.isBounded) this.leastBounded = Math.min(this.leastBounded, partition.watermark);
    }
  }

  isAhead({ source, times, watermark }: WatchedPartition): boolean {
    const { feed } = source;
    if (source.isStopped || (feed instanceof InputFeed && feed.isWaitedOn)) return false;
    for (const { maxDriftMs } of times.keys()) {
      if (maxDriftMs !== undefined) {
        if (watermark - maxDriftMs > this.least) return true;
      } else if (source.isBounded && watermark > this.leastBounded) return true;
    }
    return false;
  }

  private holdsOthers(partition: WatchedPartition): boolean {
    const { feed, progress } = partition.source;
    // Whoever would send to it may be the very one who waits for room in the partition that is held.
    if (feed instanceof InputFeed) return !feed.isQuiet(0, progress);
    const leftMs = PATIENCE_MS - (partition.waitedMs - partition.waitedAtLastBlockMs);
    if (leftMs > 0 && partition.isAwaited) this.patienceLeftMs = Math.min(this.patienceLeftMs, leftMs);
    return leftMs > 0;
  }
}
