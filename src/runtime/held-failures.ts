import type { Block } from './dataflow/batch.js';
import type { FailedMail } from './dataflow/mail.js';
import { compareFrontiers } from './dataflow/positions.js';
import { actorId, type Topology, type Vertex } from './dataflow/topology.js';

/**
 * Actors that have failed, and wait to hear whether to crash. Threads run ahead of each other, so the
 * first failure to be found need not be the first in the stream, and may lie beyond the end of a
 * `take`. A failure counts only once all that comes before it has gone through.
 */
export class HeldFailures {
  private failures: FailedMail[] = [];
  /** For each block that was cut short, the actors that have got as far as they can in it. */
  private readonly halted = new Map<number, Set<string>>();

  constructor(private readonly topology: Topology) {}

  get isEmpty(): boolean {
    return this.failures.length === 0;
  }

  add(failure: FailedMail): void {
    this.failures.push(failure);
    this.noteHalted(failure.block.number, failure.actor.id);
  }

  noteHalted(block: number, actor: string): void {
    this.halted.set(block, (this.halted.get(block) ?? new Set<string>()).add(actor));
  }

  /** Forgets the failures of vertices whose records nobody wants. */
  keepOnly(inDemand: ReadonlySet<Vertex>): void {
    this.failures = this.failures.filter(({ vertex }) => inDemand.has(this.topology.vertices[vertex]));
  }

  /** The first failure, if its turn has come. `oldest` is the number of the oldest unfinished block. */
  due(oldest: number): FailedMail | undefined {
    const [first] = this.failures.sort(
      (a, b) => a.block.number - b.block.number || compare(a, b) || a.vertex - b.vertex,
    );
    if (!first || oldest < first.block.number) return undefined;
    if (!first.position) return first;
    const halted = this.halted.get(first.block.number);
    const after = this.actorsAfter(
      this.topology.vertices[first.vertex],
      first.actor.thread,
      first.block,
      new Set(),
    );
    return [...after].every((actor) => halted?.has(actor)) ? first : undefined;
  }

  /** The actors that a batch of `block` reaches from this one. */
  private actorsAfter(vertex: Vertex, thread: number, block: Block, found: Set<string>): Set<string> {
    for (const { to } of vertex.outputs) {
      for (const next of to.route === 'local' ? [thread] : to.threads) {
        if (found.has(actorId(to, next)) || !this.topology.holders(to, block).includes(next)) continue;
        this.actorsAfter(to, next, block, found.add(actorId(to, next)));
      }
    }
    return found;
  }
}

/** One without a position comes first: it passes nothing on, so no other could wait for it. */
function compare(a: FailedMail, b: FailedMail): number {
  return compareFrontiers(a.position ?? [-Infinity], b.position ?? [-Infinity]);
}
