/** When a job moves to another graph, the operators that stay keep their stores, and need no restore. */
import type { Host } from '../../actors/host.js';
import { MillraceError } from '../../core/errors.js';
import type { Graph } from '../../plan/graph.js';
import { ActorStores, type StoresArgument } from './actor-stores.js';

/** By operator. Only a thread that has called `keepStores` has an entry. */
const kept = new WeakMap<Host, Map<string, ActorStores>>();

/** From now on, stores outlast their actors on this thread. Those of operators that `graph` lacks are let go. */
export function keepStores(host: Host, { nodes }: Graph): void {
  const names = new Set(nodes.map(({ name }) => name));
  kept.set(host, new Map([...(kept.get(host) ?? [])].filter(([name]) => names.has(name))));
}

export async function storesFor(
  host: Host,
  operator: string,
  argument: StoresArgument,
): Promise<ActorStores> {
  if (!argument.inherits) {
    const stores = await ActorStores.create(operator, argument);
    kept.get(host)?.set(operator, stores);
    return stores;
  }
  const stores = kept.get(host)?.get(operator);
  if (!stores)
    throw new MillraceError('THREAD_DIED', `thread ${host.thread} died with the state of "${operator}"`);
  stores.handOver();
  return stores;
}
