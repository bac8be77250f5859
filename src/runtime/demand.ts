import { MillraceError } from '../core/errors.js';
import type { Post } from './dataflow/mail.js';
import { actorId, type Topology, type Vertex } from './dataflow/topology.js';
import type { JobState } from './job-state.js';

/** Follows which operators still have something to feed, for one generation, and silences the others. */
export class Demand {
  /** Operators that have had enough, such as a `take`. */
  readonly finished = new Set<number>();
  private readonly broadcasts: readonly number[];
  private readonly muted = new Set<Vertex>();

  constructor(
    private readonly job: JobState,
    private readonly post: Post,
  ) {
    this.broadcasts = job.topology.vertices.filter(({ route }) => route === 'broadcast').map(({ id }) => id);
  }

  /** The vertices in demand, or `undefined` while all are. What nobody wants need not be made. */
  update(): Set<Vertex> | undefined {
    const { job, finished } = this;
    const cancelled = job.ports.filter(({ port }) => port.isCancelled).map(({ vertex }) => vertex.id);
    cancelled.push(...this.unreadBroadcasts(cancelled));
    if (cancelled.length + finished.size === 0) return undefined;
    const forNow = verticesInDemand(job.topology, ({ id }) => finished.has(id) || cancelled.includes(id));
    // With a `stateDir`, an output that was left is wanted again in the next run, so its sources only stop.
    const inDemand = job.isDurable ? verticesInDemand(job.topology, ({ id }) => finished.has(id)) : forNow;
    for (const source of job.sources) {
      if (!inDemand.has(source.vertex) || forNow.has(source.vertex) || source.isStopped) continue;
      const message = `the input "${source.vertex.node.name}" has stopped, because the readers of all that it feeds have left`;
      void source.stop(new MillraceError('INPUT_CLOSED', message));
    }
    for (const vertex of job.topology.vertices) {
      if (inDemand.has(vertex) || this.muted.has(vertex)) continue;
      this.muted.add(vertex);
      for (const thread of vertex.threads)
        this.post({ id: actorId(vertex, thread), thread }, { kind: 'mute' });
    }
    return inDemand;
  }

  /** Once the sources of everything else are done, no callback will read a broadcast value again. */
  private unreadBroadcasts(cancelled: readonly number[]): readonly number[] {
    const { job, finished, broadcasts } = this;
    if (broadcasts.length === 0) return broadcasts;
    const others = verticesInDemand(
      job.topology,
      ({ id }) => finished.has(id) || cancelled.includes(id) || broadcasts.includes(id),
    );
    return job.sources.some(({ vertex, hasEnded }) => others.has(vertex) && !hasEnded) ? [] : broadcasts;
  }
}

/** Dead letters alone keep nothing running. */
function verticesInDemand({ vertices }: Topology, wantsNoMore: (vertex: Vertex) => boolean): Set<Vertex> {
  const inDemand = new Set<Vertex>();
  for (const vertex of vertices.toReversed()) {
    const readers = vertex.outputs.filter((edge) => edge.carries === 'records').map((edge) => edge.to);
    if (!wantsNoMore(vertex) && (readers.length === 0 || readers.some((reader) => inDemand.has(reader)))) {
      inDemand.add(vertex);
    }
  }
  return inDemand;
}
