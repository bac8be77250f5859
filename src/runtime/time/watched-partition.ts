import type { PartitionTime } from '../../operators/partition-time.js';
import type { JobSource } from '../feeds/job-source.js';
import type { Timeline } from './timelines.js';

/** What the sequencer knows of one partition's time, in one generation. */
export class WatchedPartition {
  /** Where it stands in each `eventTime` that it feeds, as of the last block that has got there. */
  readonly times = new Map<Timeline, PartitionTime>();
  /** True while the job is ready for its records, and it has none. */
  isAwaited = false;
  /** How long that has been so in all, and what that figure was at its last block. */
  waitedMs = 0;
  waitedAtLastBlockMs = 0;
  lastBlock = 0;
  /** True once it has ended and its last block is done, so that `times` are its last. */
  isDone = false;

  constructor(
    readonly source: JobSource,
    /** Its place in its source. */
    readonly index: number,
    timelines: readonly Timeline[],
  ) {
    const partition = this.number;
    for (const timeline of timelines) {
      const idleFromMs = timeline.idleAfterMs;
      this.times.set(timeline, { partition, watermark: -Infinity, idleFromMs, follows: true });
    }
  }

  get number(): number {
    return this.source.numbers[this.index];
  }

  get hasEnded(): boolean {
    return this.source.progress[this.index].ended;
  }

  /** False if it has ended or stopped, or must wait for a table or for the partitions before it. */
  get isBeingRead(): boolean {
    const { source } = this;
    return !this.hasEnded && !source.isStopped && source.hasTurn(this.index) && source.mayBegin;
  }

  /** One figure for all its timelines, so that no two partitions can each be ahead of the other. */
  get watermark(): number {
    let least = Infinity;
    for (const { watermark } of this.times.values()) least = Math.min(least, watermark);
    return least;
  }
}
