/** A thread of the offload pool. It finds the callbacks as a job's own threads do: by running the builder. */
import { parentPort, workerData } from 'node:worker_threads';
import type { MillraceError } from '../../core/errors.js';
import { fromParcel, type Parcel, portable, toParcel } from '../../core/parcel.js';
import type { Graph } from '../../plan/graph.js';
import { systemClock } from '../../scheduler/system-clock.js';
import { flushConsole } from '../../scheduler/worker-thread.js';
import { loadGraph, type Program } from '../dataflow/program.js';
import { Resources } from '../resources.js';

export interface OffloadData {
  /** Makes `inWorker` true. */
  readonly millrace: true;
  readonly argv: string[];
  readonly program: Program;
}

export type Task = { readonly id: number; readonly node: number; readonly record: Parcel } | 'close';

/** The parcel holds the result, what the work threw, why the thread can't work, or the warnings of closing. */
export interface Reply {
  readonly kind: 'result' | 'thrown' | 'broken' | 'closed';
  readonly parcel: Parcel;
}

let graph: Graph | undefined;
let resources: Resources | undefined;
const warnings: MillraceError[] = [];

async function prepare(): Promise<Graph> {
  const { argv, program } = workerData as OffloadData;
  process.argv = argv;
  graph ??= await loadGraph(program);
  resources ??= new Resources(graph.resources, (warning) => warnings.push(warning), systemClock);
  await resources.open();
  return graph;
}

export async function runTask(task: Task): Promise<Reply> {
  if (task === 'close') {
    await resources?.close();
    await flushConsole();
    return { kind: 'closed', parcel: toParcel(portable(warnings.splice(0))) };
  }
  let blame: Reply['kind'] = 'broken';
  try {
    const work = (await prepare()).nodes[task.node].stages[0].calls?.work as (record: unknown) => unknown;
    blame = 'thrown';
    // The timeout counts from here, so that it need not allow for a thread's start.
    parentPort?.postMessage({ millraceTask: task.id });
    return { kind: 'result', parcel: toParcel(await work(fromParcel(task.record))) };
  } catch (error) {
    return { kind: blame, parcel: toParcel(portable(error)) };
  }
}
