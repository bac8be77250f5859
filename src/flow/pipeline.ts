import { type DefinitionId, define, definitionsIn, inWorker, park } from '../core/definitions.js';
import { MillraceError, messageOf, show } from '../core/errors.js';
import { anObject, checkOptions } from '../core/options.js';
import { type Parcel, toParcel } from '../core/parcel.js';
import { type DefinedPipeline, type Graph, type PortKind, toPlan } from '../plan/graph.js';
import type { Plan } from '../plan/plan.js';
import { RunningJob } from '../runtime/job.js';
import { JobRun } from '../runtime/job-run.js';
import { DEFAULT_TUNING, type Tuning } from '../runtime/pace.js';
import type { Output } from '../runtime/ports/output-port.js';
import type { View } from '../runtime/ports/view-port.js';
import { usableCores } from '../scheduler/cores.js';
import type { Machine } from '../scheduler/machine.js';
import { workerMachine } from '../scheduler/worker-machine.js';
import { Flow } from './flow.js';
import { checkCallback, GraphBuilder, NODE, type NodeRef } from './graph-builder.js';
import { type JobOptions, type JobSettings, jobRules, toSettings } from './job-options.js';
import { type Collected, type Ports, Returnable, type ShapeOf } from './ports.js';

/** A running pipeline. `P` is what its builder returned. */
export type Job<P> = RunningJob<ShapeOf<P>>;

export type WithParams<Params, Options> = undefined extends Params
  ? [params?: Params, options?: Options]
  : [params: Params, options?: Options];

/** What `pipeline()` returns. */
export interface Pipeline<Params, P> {
  /** Starts a job. In a worker, which imports your module again, it never returns. */
  start(...rest: WithParams<Params, JobOptions>): Promise<Job<P>>;
  /** Runs a job to its end, and gives an array for each output and view. */
  collect(...rest: WithParams<Params, JobOptions>): Promise<Collected<P>>;
  /** The graph as plain data. Nothing is read or started. */
  plan(...rest: undefined extends Params ? [params?: Params] : [params: Params]): Plan;
}

/** Under this key the project's own tests pass a `Partial<Tuning>` among the options. */
const TUNING = Symbol.for('millrace.tuning');

export function tuningIn(options: object): Partial<Tuning> {
  return Reflect.get(options, TUNING) ?? {};
}

export class PipelineDefinition implements DefinedPipeline {
  readonly #id: DefinitionId;
  readonly #builder: (flow: Flow, params: unknown) => unknown;

  constructor(module: string | URL, builder: (flow: Flow, params: unknown) => unknown) {
    checkCallback('pipeline', 'the builder', builder);
    this.#id = define('pipeline', module, this);
    this.#builder = builder;
  }

  build(params: unknown): Graph {
    const graph = new GraphBuilder();
    return graph.finish(portsOf(this.#builder(new Flow(graph), params), graph));
  }

  plan(params?: unknown): Plan {
    return toPlan(this.build(params));
  }

  async start(params?: unknown, options: JobOptions = {}): Promise<Job<Ports>> {
    if (inWorker) return park();
    return this.#start('start', this.build(params), params, options);
  }

  async collect(params?: unknown, options: JobOptions = {}): Promise<Record<string, unknown[]>> {
    if (inWorker) return park();
    const built = this.build(params);
    const input = built.ports.find(({ kind }) => kind === 'input');
    if (input)
      throw new MillraceError(
        'INVALID_PLAN',
        `collect: nothing could send to the input "${input.name}"; use start()`,
      );
    // A live output may drop records, and here all of them are wanted.
    const graph = {
      ...built,
      nodes: built.nodes.map((node) => (node.kind === 'live' ? { ...node, kind: 'output' } : node)),
    };
    const job = await this.#start('collect', graph, params, options, toPlan(built));

    const readAll = async ({ name, kind }: Graph['ports'][number]): Promise<[string, unknown[]]> => {
      if (kind === 'view') {
        await job.done;
        return [name, await (Reflect.get(job.views, name) as View<never, unknown>).rows()];
      }
      const batches: unknown[][] = [];
      for await (const batch of (Reflect.get(job.outputs, name) as Output<unknown>).batches())
        batches.push(batch);
      return [name, batches.flat()];
    };
    const [entries] = await Promise.all([Promise.all(graph.ports.map(readAll)), job.done]);
    return Object.fromEntries(entries);
  }

  /** Starts the threads, real or simulated, and does not wait for them. */
  launch(graph: Graph, params: unknown, on: Launch, plan = toPlan(graph)): JobRun {
    const { settings, threads, machine, tuning } = on;
    const { module, onError, signal } = settings;
    if (signal?.aborted)
      throw new MillraceError('ABORTED', 'the job was aborted before it started', { cause: signal.reason });
    const definition = { ...this.#id, siblings: definitionsIn('pipeline', this.#id.module).length };
    const parcel = threads === 0 ? { value: undefined } : packParams(params);
    const program = { definition, module, params: parcel, plan, threads, onError };
    return new JobRun({ ...settings, graph, program, machine, tuning });
  }

  async #start(
    where: string,
    graph: Graph,
    params: unknown,
    options: JobOptions,
    plan?: Plan,
  ): Promise<Job<Ports>> {
    checkOptions(where, options, jobRules);
    const threads = options.threads ?? usableCores();
    const tuning = { ...DEFAULT_TUNING, ...tuningIn(options) };
    const run = this.launch(
      graph,
      params,
      { settings: toSettings(where, options), threads, machine: workerMachine(), tuning },
      plan,
    );
    await run.started;
    return new RunningJob(run, graph);
  }
}

interface Launch {
  readonly settings: JobSettings;
  readonly threads: number;
  readonly machine: Machine;
  readonly tuning: Tuning;
}

/** The message names a field, but never shows a value: params may hold secrets. */
function packParams(params: unknown): Parcel {
  try {
    return toParcel(params);
  } catch (error) {
    throw new MillraceError(
      'NOT_CLONEABLE',
      `params can't be copied to the worker threads: ${messageOf(error)}`,
    );
  }
}

function portsOf(returned: unknown, graph: GraphBuilder): Record<string, NodeRef & { port: PortKind }> {
  if (returned === undefined) return {};
  if (!anObject.accepts(returned) || Object.getPrototypeOf(returned) !== Object.prototype) {
    throw new MillraceError(
      'INVALID_PLAN',
      'a builder must return an object of named ports, such as { rows: stream }, or nothing',
    );
  }
  const entries = Object.entries(returned as object).map(([name, value]) => {
    if (value instanceof Returnable && value[NODE].graph === graph) return [name, value[NODE]];
    const what = anObject.accepts(value) ? `an instance of ${value.constructor?.name}` : typeof value;
    const expected =
      'an input, a stream or a table of this pipeline (finish a keyBy or a window with aggregate or scan)';
    throw new MillraceError('INVALID_PLAN', `the builder's ${show(name)} must be ${expected}, got ${what}`);
  });
  return Object.fromEntries(entries);
}

/**
 * Defines a pipeline. Call it at the top level of a module: each worker imports that module, and
 * runs the same builder on a copy of `params`.
 *
 * @example
 * const evens = pipeline(import.meta.url, (flow, numbers: number[]) => ({
 *   kept: flow.from(numbers).filter((n) => n % 2 === 0),
 * }));
 * const { kept } = await evens.collect([1, 2, 3, 4]);
 */
export function pipeline<P extends Ports, Params = undefined>(
  module: string | URL,
  builder: (flow: Flow, params: Params) => P,
): Pipeline<Params, P> {
  return new PipelineDefinition(module, builder as (flow: Flow, params: unknown) => P) as unknown as Pipeline<
    Params,
    P
  >;
}
