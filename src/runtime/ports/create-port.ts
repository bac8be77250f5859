import type { GraphNode } from '../../plan/graph.js';
import { LivePort } from './live-port.js';
import { OutputPort } from './output-port.js';
import { PlainSinkPort } from './plain-sink-port.js';
import type { Port, PortSetup } from './port.js';
import { TransactionalSinkPort } from './transactional-sink-port.js';
import { ViewPort } from './view-port.js';

export function createPort({ kind, sink }: GraphNode, setup: PortSetup): Port {
  if (sink) return sink.prepare ? new TransactionalSinkPort(sink, setup) : new PlainSinkPort(sink, setup);
  if (kind === 'view') return new ViewPort(setup);
  return kind === 'live' ? new LivePort(setup) : new OutputPort(setup);
}
