import type { Operator } from '../operators/operator.js';
import type { ActorSystem } from '../scheduler/actor-system.js';
import type { Supervisor } from '../supervisor/supervisor.js';
import { BARRIER } from './dataflow/batch.js';
import { SEQUENCER } from './dataflow/mail.js';
import type { StageArgument } from './dataflow/stage-actor.js';
import { actorId, type Vertex } from './dataflow/topology.js';
import type { ReaderArgument } from './feeds/reader-actor.js';
import { ReaderFeed } from './feeds/reader-feed.js';
import type { JobState } from './job-state.js';
import type { Port } from './ports/port.js';

/**
 * Puts a job's actors under its one-for-all supervisor. Each starts after those that it sends to,
 * and takes its argument anew at each start, from the last commit.
 *
 *   supervisor ─┬─ ports … operators … sources, one actor for each thread
 *               ├─ readers
 *               └─ sequencer
 */
export async function spawnActors(system: ActorSystem, tree: Supervisor, job: JobState): Promise<void> {
  const spawn = (
    behavior: string,
    name: string,
    id: string,
    thread: number,
    argument: () => unknown,
  ): Promise<void> => tree.add(system.actor(tree, behavior, argument, { name, thread }, id));

  for (const vertex of job.topology.vertices.toReversed()) {
    for (const thread of vertex.threads) {
      const id = actorId(vertex, thread);
      await spawn('stage', vertex.node.name, id, thread, () => stageArgument(job, vertex, id));
    }
  }
  for (const [index, { feed, vertex }] of job.sources.entries()) {
    const readers = feed instanceof ReaderFeed ? feed.readers : [];
    for (const [share, { id, thread }] of readers.entries()) {
      await spawn('reader', vertex.node.name, id, thread, () =>
        readerArgument(job, index, share, readers.length),
      );
    }
  }
  await spawn('sequencer', 'sequencer', SEQUENCER.id, SEQUENCER.thread, () => job);
}

function stageArgument(job: JobState, vertex: Vertex, id: string): StageArgument {
  const port = job.ports.find((each) => each.vertex === vertex)?.port;
  return {
    generation: job.generation,
    vertex: vertex.id,
    restored: job.store.restore(id),
    counters: job.counters,
    partitions: vertex.sources.flatMap((index) => {
      const { partitions, firstPartition } = job.sources[index];
      return partitions.map((_, i) => firstPartition + i);
    }),
    batchRecords: job.tuning.batchRecords,
    port: port && portOperator(port),
  };
}

function portOperator(port: Port): Operator<unknown, unknown> {
  return {
    collect: (records) => port.write(records),
    onBlockEnd({ block }) {
      if (block.partition === BARRIER) port.prepare();
    },
  };
}

function readerArgument(job: JobState, source: number, share: number, shares: number): ReaderArgument {
  const { partitions, progress } = job.sources[source];
  return {
    generation: job.generation,
    source,
    assignments: partitions
      .map((partition, index) => ({ index, partition, progress: progress[index] }))
      .filter(({ index }) => index % shares === share && !progress[index].ended),
    failedAt: job.setback?.place,
  };
}
