/** What a thread keeps open for longer than any one life of its actors. */
import type { Host } from '../actors/host.js';

export interface Belonging {
  /** Never rejects. */
  close(): Promise<void>;
}

const kept = new WeakMap<Host, Map<string, Belonging>>();
const closed = new WeakSet<Host>();

/** The thread's one belonging of this name. Once they have been closed, a new one is closed at once. */
export function belonging<T extends Belonging>(host: Host, name: string, create: () => T): T {
  const all = kept.get(host) ?? new Map<string, Belonging>();
  kept.set(host, all);
  if (!all.has(name)) {
    const made = create();
    all.set(name, made);
    if (closed.has(host)) void made.close();
  }
  return all.get(name) as T;
}

/** Closes them all. Only the first call does anything. */
export async function closeBelongings(host: Host): Promise<void> {
  if (closed.has(host)) return;
  closed.add(host);
  const all = [...(kept.get(host)?.values() ?? [])];
  await Promise.all(all.map((each) => each.close()));
}
