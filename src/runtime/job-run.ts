import { MillraceError, messageOf } from '../core/errors.js';
import { settlesWithin } from '../core/platform.js';
import { deferred } from '../core/promises.js';
import type { Graph } from '../plan/graph.js';
import { ActorSystem } from '../scheduler/actor-system.js';
import type { Machine } from '../scheduler/machine.js';
import { type BudgetLimits, RestartBudget } from '../supervisor/restart-budget.js';
import type { Supervisor } from '../supervisor/supervisor.js';
import { workerBehaviors } from './behaviors.js';
import { type Program, setTopology } from './dataflow/program.js';
import { Topology } from './dataflow/topology.js';
import { CLOSE_TIMEOUT_MS } from './feeds/reader-actor.js';
import { JobState } from './job-state.js';
import { spawnActors } from './job-tree.js';
import type { Tuning } from './pace.js';
import { OutputPort } from './ports/output-port.js';
import type { Outcome } from './ports/port.js';
import { sequencerBehavior } from './sequencer.js';

export interface RunSetup {
  readonly name: string;
  readonly graph: Graph;
  readonly program: Program;
  readonly machine: Machine;
  readonly releasesAtOnce: boolean;
  readonly restart: BudgetLimits;
  readonly signal: AbortSignal | undefined;
  readonly tuning: Tuning;
}

/** How long the end of a job waits for its threads. One that is stuck in a callback is killed then. */
const SHUTDOWN_MS = 2000;

/** A job from its start to its end: it brings up the threads and the actors, and takes them down. */
export class JobRun {
  readonly state: JobState;
  readonly system: ActorSystem;
  /** The supervisor of all its actors. */
  readonly tree: Supervisor;
  /** Resolves once records can flow. If they never will, rejects after everything is shut down. */
  readonly started: Promise<void>;
  /** Resolves once everything is shut down, however the job ended. */
  readonly ended: Promise<Outcome>;
  /** Whether anyone will hear of a failure. If not, it becomes a warning. */
  isWatched = false;
  private readonly ending = deferred<Outcome>();

  constructor(private readonly setup: RunSetup) {
    const { name, graph, program, machine, releasesAtOnce, tuning } = setup;
    const { threads, module } = program;
    const topology = new Topology(graph, threads, program.onError);
    const budget = new RestartBudget(setup.restart);
    this.state = new JobState({
      name,
      topology,
      machine,
      releasesAtOnce,
      tuning,
      budget,
      crossesThreads: threads > 0,
      onLastCommit: () => this.end({}),
    });

    let lastError: unknown;
    this.system = new ActorSystem({
      machine,
      threads,
      module,
      attachment: program,
      builtIn: { ...workerBehaviors, sequencer: sequencerBehavior },
      onRestart: (_actor, error, delayMs) => {
        // A dead thread takes many actors with it, but restarts the job once.
        if (error !== lastError && !this.state.hasEnded) this.state.noteRestart(error, delayMs);
        lastError = error;
      },
      onDeadLetter: () => {}, // A job's actors send only control mail, which a replay makes up for.
      onWarning: (warning) => this.state.events.warn(warning),
    });
    setTopology(this.system.host, topology);
    this.tree = this.system.supervisor({
      name,
      restart: 'temporary',
      strategy: 'one-for-all',
      budget,
      isFatal: (error) => !this.isWorthRetrying(error),
      onGiveUp: ({ cause }) => this.fail(cause),
    });

    const onAbort = (): void => this.abort(setup.signal?.reason);
    setup.signal?.addEventListener('abort', onAbort);
    this.ended = this.ending.promise.then(async (outcome) => {
      setup.signal?.removeEventListener('abort', onAbort);
      await this.shutDown(outcome);
      return outcome;
    });
    this.started = this.start();
  }

  /** Stops the sources. The job ends when what they had accepted is committed. */
  stop(windows: 'keep' | 'emit'): void {
    const { state } = this;
    if (state.stopping || state.hasEnded) return;
    state.stopping = { windows };
    for (const { feed } of state.sources) void feed.close();
    state.onNews();
  }

  abort(cause: unknown): void {
    const message = `job "${this.state.name}" was aborted`;
    this.end({ error: new MillraceError('ABORTED', message, cause === undefined ? {} : { cause }) });
  }

  end(outcome: Outcome): void {
    if (this.state.hasEnded) return;
    this.state.hasEnded = true;
    for (const input of this.state.inputs) {
      if (outcome.error) input.fail(outcome.error);
    }
    this.ending.resolve(outcome);
  }

  private async start(): Promise<void> {
    const { system, state, tree } = this;
    const bringUp = async (): Promise<void> => {
      await Promise.all(state.sources.map((source) => source.open()));
      let partitions = 0;
      for (const source of state.sources) {
        source.firstPartition = partitions;
        partitions += source.partitions.length;
      }
      await system.root.add(tree);
      await spawnActors(system, tree, state);
    };
    const isUp = bringUp().then(
      () => true,
      (error) => this.fail(error),
    );
    if (await Promise.race([isUp, this.ending.promise.then(() => false)])) return;
    this.isWatched = true;
    const { error } = await this.ended;
    if (error) throw error;
  }

  /** What can't be read, parsed or copied would fail in the same way again. */
  private isWorthRetrying(error: unknown): boolean {
    if (!(error instanceof MillraceError)) return false;
    const vertex = this.state.topology.vertices.find(({ node }) => node.name === error.operator);
    if ((vertex?.onError ?? this.setup.program.onError) === 'fail') return false;
    // A function is called only once, so it can't be asked again.
    if (error.code === 'SOURCE_FAILED') return vertex?.node.origin?.type === 'source';
    return error.code === 'OPERATOR_FAILED' || error.code === 'THREAD_DIED';
  }

  private fail(cause: unknown): void {
    const message = `job "${this.state.name}" failed: ${messageOf(cause)}`;
    this.end({
      error: cause instanceof MillraceError ? cause : new MillraceError('JOB_FAILED', message, { cause }),
    });
  }

  private async shutDown(outcome: Outcome): Promise<void> {
    const { state, system } = this;
    const closing = Promise.allSettled(state.sources.map(({ feed }) => feed.close()));
    await Promise.all([
      system.shutDown(SHUTDOWN_MS),
      settlesWithin(system.host.clock, CLOSE_TIMEOUT_MS, closing),
    ]);
    for (const { port } of state.ports) port.end(outcome);

    const isRead = state.ports.some(
      ({ port }) => port instanceof OutputPort && port.hasReader && !port.isCancelled,
    );
    const { error } = outcome;
    if (error && error.code !== 'ABORTED' && !this.isWatched && !isRead) {
      const message = `job "${state.name}" has failed, and nothing awaits job.done: ${error.message}`;
      state.events.warn(new MillraceError('JOB_FAILED', message, { cause: error }));
    }
  }
}
