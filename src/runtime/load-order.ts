import type { Topology, Vertex } from './dataflow/topology.js';

/**
 * For each source, the sources that must have ended before it begins. A table that is looked up, or
 * a broadcast value, is complete before the first record meets it, if its own sources are sure to end.
 */
export function loadOrder({ vertices, sources }: Topology): number[][] {
  const awaited: number[][] = sources.map(() => []);
  const waitsFor = (source: number, other: number): boolean =>
    source === other || awaited[source].some((each) => waitsFor(each, other));
  const feedsBroadcast = vertices.flatMap((vertex) => (vertex.route === 'broadcast' ? vertex.sources : []));

  for (const vertex of vertices) {
    const { loadsFirst } = vertex.stage;
    if (loadsFirst === undefined) continue;
    const first = vertex.inputs[loadsFirst].from.sources;
    // Nothing says which callbacks read a broadcast value, so every other source waits for it.
    const later =
      vertex.route === 'broadcast'
        ? [...sources.keys()].filter((source) => !feedsBroadcast.includes(source))
        : vertex.inputs.flatMap(({ from, input }) => (input === loadsFirst ? [] : from.sources));
    for (const source of later) {
      for (const other of first) {
        if (isBounded(sources[other]) && !later.includes(other) && !waitsFor(other, source))
          awaited[source].push(other);
      }
    }
  }
  return awaited;
}

function isBounded({ node: { origin } }: Vertex): boolean {
  if (origin?.type === 'function') return origin.length !== undefined;
  return origin?.type === 'source' && origin.definition.bounded === true;
}
