import { fromParcel } from '../core/parcel.js';
import type { Commit, Saved } from '../state/commit-store.js';
import type { Block } from './dataflow/batch.js';
import type { DeadLetter, PlacedLetter, SavedMail } from './dataflow/mail.js';
import { compareFrontiers } from './dataflow/positions.js';
import { actorId, type Topology, type Vertex } from './dataflow/topology.js';

/** An epoch whose barrier is on its way. It can commit once every actor has saved its part. */
export class ClosingEpoch implements Commit {
  readonly saved = new Map<string, Saved>();
  /** The earliest clock time at which some operator has something to emit. */
  wakeAt = Infinity;
  private readonly letters: PlacedLetter[][] = [];

  constructor(
    readonly epoch: number,
    readonly barrier: Block,
    readonly progress: Commit['progress'],
    /** False if only the clock, or a restart, called for it. */
    readonly hasBlocks: boolean,
    /** True if the job ends with this commit. */
    readonly isLast: boolean,
    private readonly topology: Topology,
  ) {}

  add({ actor, saved, deadLetters, wakeAt }: SavedMail): void {
    this.saved.set(actor, saved);
    if (deadLetters) this.letters.push(fromParcel(deadLetters));
    // What was due by the barrier's time is waiting for a watermark, not for the clock.
    if (wakeAt > this.barrier.time) this.wakeAt = Math.min(this.wakeAt, wakeAt);
  }

  /** The first vertex that the barrier has not passed, if there is one. */
  get laggard(): Vertex | undefined {
    return this.topology.vertices.find((vertex) =>
      vertex.threads.some((thread) => !this.saved.has(actorId(vertex, thread))),
    );
  }

  get isComplete(): boolean {
    return this.saved.size === this.topology.actorCount;
  }

  /** In the order of their source records. */
  deadLetters(): DeadLetter[] {
    return this.letters
      .flat()
      .sort((a, b) => a.block - b.block || compareFrontiers(a.position, b.position) || a.vertex - b.vertex)
      .map(({ letter }) => letter);
  }
}
