import type { Topology, Vertex } from './topology.js';

/** The first four are saved with each commit, so that a replay does not count a record twice. */
export const Counter = {
  recordsIn: 0,
  recordsOut: 1,
  late: 2,
  skipped: 3,
  busyMs: 4,
  mailbox: 5,
  isRunning: 6,
} as const;
export const SAVED_COUNTERS = 4;

/** Each actor's counters fill one cache line, so that threads don't slow each other by writing them. */
const SLOTS = 8;

/** Statistics live in shared memory, where `stats()` can read them even from a thread that is stuck. */
export function allocateCounters({ vertices, workers }: Topology): SharedArrayBuffer {
  return new SharedArrayBuffer(vertices.length * workers.length * SLOTS * Float64Array.BYTES_PER_ELEMENT);
}

export function countersOf(
  all: SharedArrayBuffer,
  { workers }: Topology,
  vertex: Vertex,
  thread: number,
): Float64Array {
  const actor = vertex.id * workers.length + vertex.threads.indexOf(thread);
  return new Float64Array(all, actor * SLOTS * Float64Array.BYTES_PER_ELEMENT, SLOTS);
}
