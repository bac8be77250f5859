/** The threads behind `offload`. offload-thread.ts is their side. */
import type { Piscina } from 'piscina';
import type { ActorContext } from '../../actors/context.js';
import type { Host } from '../../actors/host.js';
import { MillraceError, messageOf } from '../../core/errors.js';
import { fromParcel, type Parcel, salvage, toParcel } from '../../core/parcel.js';
import { CALLING_THREAD } from '../../core/platform.js';
import type { RunApart } from '../../operators/async/caller.js';
import { type Belonging, belonging } from '../../scheduler/belongings.js';
import { systemClock } from '../../scheduler/system-clock.js';
import type { Program } from '../dataflow/program.js';
import type { Topology, Vertex } from '../dataflow/topology.js';
import type { OffloadData, Reply, Task } from './offload-thread.js';

/** With a literal name, a bundler that inlines millrace would take in piscina's native add-on. */
const PISCINA = ['piscina'].join();

class OffloadPool implements Belonging {
  private piscina: Promise<Piscina<Task, Reply>> | undefined;
  /** By task, what to call when a thread begins it. */
  private readonly beginnings = new Map<number, () => void>();
  private tasks = 0;

  constructor(
    private readonly host: Host,
    private readonly maxThreads: number,
  ) {}

  async run(node: number, record: Parcel, signal: AbortSignal, onBegin: () => void): Promise<Reply> {
    const id = this.tasks++;
    this.beginnings.set(id, onBegin);
    try {
      this.piscina ??= this.start();
      const piscina = await this.piscina.catch((error: unknown) => ({ run: () => cannotStart(error) }));
      return await piscina.run({ id, node, record }, { signal });
    } finally {
      this.beginnings.delete(id);
    }
  }

  async close(): Promise<void> {
    const piscina = await this.piscina?.catch(() => undefined);
    if (!piscina) return;
    // Every call has ended or been killed, so each thread is idle, and takes one of these.
    const replies = await Promise.allSettled(piscina.threads.map(() => piscina.run('close')));
    await piscina.destroy();
    for (const reply of replies) {
      if (reply.status === 'rejected' || reply.value.kind !== 'closed') continue;
      for (const warning of salvage(reply.value.parcel) as MillraceError[])
        await this.host.home.warn(warning);
    }
  }

  private async start(): Promise<Piscina<Task, Reply>> {
    const library: typeof import('piscina') = await import(PISCINA);
    const workerData: OffloadData = {
      millrace: true,
      argv: process.argv,
      program: this.host.setup.attachment as Program,
    };
    const piscina = new library.Piscina<Task, Reply>({
      // The build puts this code in a chunk beside that file.
      filename: new URL('./millrace-offload.js', import.meta.url).href,
      workerData,
      minThreads: 0,
      maxThreads: this.maxThreads,
      idleTimeout: Infinity,
      // By default an idle thread blocks, which would freeze the timers and sockets of its resources.
      atomics: 'disabled',
      recordTiming: false,
      // Under this flag Node refuses to start a thread from a file.
      ...(process.execArgv.some((flag) => flag.startsWith('--input-type')) && { execArgv: [] }),
    });
    piscina.on('message', (message) => this.beginnings.get(message?.millraceTask)?.());
    piscina.on('error', (cause) => {
      const message = `an idle offload thread died of an uncaught error: ${messageOf(cause)}`;
      void this.host.home.warn(new MillraceError('THREAD_DIED', message, { cause }));
    });
    return piscina;
  }
}

function cannotStart(cause: unknown): Reply {
  const error = new MillraceError('CANNOT_LOAD', `offload can't start its threads: ${messageOf(cause)}`);
  return { kind: 'broken', parcel: { value: error } };
}

/** How the actor of an `offload` reaches the job's pool. With `threads: 0` or simulated ones there is none. */
export function runnerFor(context: ActorContext, topology: Topology, vertex: Vertex): RunApart | undefined {
  const { host } = context;
  if (host.thread === CALLING_THREAD || host.clock !== systemClock) return undefined;
  const slots = topology.vertices.reduce(
    (sum, { stage: { calls } }) => sum + (calls?.work ? calls.slots : 0),
    0,
  );
  const pool = belonging(host, 'offload', () => new OffloadPool(host, slots));
  return async (record, signal, onBegin) => {
    const { kind, parcel } = await pool.run(vertex.node.id, toParcel(record), signal, onBegin);
    if (kind === 'result') return fromParcel(parcel);
    if (kind === 'thrown') throw salvage(parcel);
    // The record is not to blame, so it must not be skipped. The actor ends, and needs no outcome.
    context.fail(salvage(parcel));
    return new Promise(() => {});
  };
}
