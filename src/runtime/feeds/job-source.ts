import { MillraceError, show } from '../../core/errors.js';
import type { Executor } from '../../core/platform.js';
import type { Progress } from '../../state/commit-store.js';
import type { Vertex } from '../dataflow/topology.js';
import { type Feed, sourceFailure } from './feed.js';
import { FunctionSupply } from './function-supply.js';
import { InputFeed } from './input-feed.js';
import { ReaderFeed } from './reader-feed.js';
import { ReplayFeed } from './replay-feed.js';

export interface SourceSetup {
  readonly crossesThreads: boolean;
  readonly executor: Executor;
  wake(): void;
  warn(warning: MillraceError): void;
}

const UNREAD: Progress = { offset: 0, position: undefined, bytes: 0, ended: false };

/** One source of a job, on the calling thread. It lasts as long as the job. */
export class JobSource {
  readonly feed: Feed;
  /** An input or a function has one partition. A `source()` names its own in `open`. */
  partitions: readonly unknown[] = [null];
  /** The number of its first partition, among those of all sources. */
  firstPartition = 0;
  bytesTotal: number | undefined;
  /** How far each partition has been let into the job, committed or not. */
  progress: Progress[] = [UNREAD];

  constructor(
    readonly vertex: Vertex,
    private readonly setup: SourceSetup,
  ) {
    const { name, origin } = vertex.node;
    const { crossesThreads, executor, wake, warn } = setup;
    if (origin?.type === 'input') {
      this.feed = new InputFeed({ name, limits: origin.limits, crossesThreads, executor, wake, warn });
    } else if (origin?.type === 'function') {
      this.feed = new ReplayFeed(name, new FunctionSupply(name, origin.open, executor, wake), crossesThreads);
    } else this.feed = new ReaderFeed(origin?.definition.bounded ?? false);
  }

  get hasEnded(): boolean {
    return this.progress.every((partition) => partition.ended);
  }

  /** Lists the partitions, and shares them among readers. */
  async open(): Promise<void> {
    const { name, origin } = this.vertex.node;
    if (origin?.type !== 'source' || !(this.feed instanceof ReaderFeed)) return;
    const { definition } = origin;
    try {
      const list = async (): Promise<readonly unknown[]> =>
        typeof definition.partitions === 'function' ? definition.partitions() : definition.partitions;
      const partitions = await this.setup.executor.track(list());
      if (!Array.isArray(partitions)) {
        throw new MillraceError(
          'BAD_SOURCE',
          `source "${name}": partitions must give an array, got ${show(partitions)}`,
        );
      }
      this.partitions = partitions;
      const total = partitions.reduce(
        (sum: number, partition) => sum + (definition.size?.(partition) ?? Number.NaN),
        0,
      );
      this.bytesTotal = Number.isNaN(total) ? undefined : total;
    } catch (cause) {
      throw sourceFailure(name, cause);
    }
    this.rewind(undefined);
    const count = Math.min(this.partitions.length, definition.sequential ? 1 : this.vertex.threads.length);
    const { threads, id } = this.vertex;
    this.feed.readers = Array.from({ length: count }, (_, i) => ({
      id: `${id}.reader.${i}`,
      thread: threads[(id + i) % threads.length],
    }));
  }

  /** Goes back to a commit, or to the start. */
  rewind(committed: readonly Progress[] | undefined): void {
    this.progress = committed?.slice() ?? this.partitions.map(() => UNREAD);
  }
}
