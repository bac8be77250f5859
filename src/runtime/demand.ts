import type { Topology, Vertex } from './dataflow/topology.js';

/**
 * The vertices that still have something to feed. `wantsNoMore` is true of a `take` that has had
 * enough and of an output whose reader has left. Dead letters alone keep nothing running.
 */
export function verticesInDemand(
  { vertices }: Topology,
  wantsNoMore: (vertex: Vertex) => boolean,
): Set<Vertex> {
  const inDemand = new Set<Vertex>();
  for (const vertex of vertices.toReversed()) {
    const readers = vertex.outputs.filter((edge) => edge.carries === 'records').map((edge) => edge.to);
    if (!wantsNoMore(vertex) && (readers.length === 0 || readers.some((reader) => inDemand.has(reader)))) {
      inDemand.add(vertex);
    }
  }
  return inDemand;
}
