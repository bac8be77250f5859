import { MillraceError, messageOf } from '../core/errors.js';
import { Events } from '../core/events.js';
import type { Cancel, Clock } from '../core/platform.js';
import { Wakeup } from '../core/promises.js';
import type { Machine } from '../scheduler/machine.js';
import { type Commit, MemoryCommitStore } from '../state/commit-store.js';
import type { RestartBudget } from '../supervisor/restart-budget.js';
import type { Place } from './dataflow/batch.js';
import { allocateCounters, Counter, countersOf } from './dataflow/counters.js';
import type { DeadLetter } from './dataflow/mail.js';
import { isPort, type Topology, type Vertex } from './dataflow/topology.js';
import type { ClosingEpoch } from './epoch.js';
import { InputFeed } from './feeds/input-feed.js';
import { JobSource } from './feeds/job-source.js';
import type { Tuning } from './pace.js';
import { LivePort } from './ports/live-port.js';
import { OutputPort } from './ports/output-port.js';
import type { Port, PortSetup } from './ports/port.js';
import { ViewPort } from './ports/view-port.js';
import { Setback } from './setback.js';

/** What the listeners of a job are given. */
export interface JobEvents {
  /** The job goes back to its last commit. `operator` is absent if a thread died. */
  restart: { readonly operator: string | undefined; readonly error: unknown; readonly delayMs: number };
  commit: { readonly epoch: number };
  /** Once for each skipped record, when its epoch commits. */
  'dead-letter': DeadLetter;
  warning: MillraceError;
}

export interface JobStateSetup {
  readonly name: string;
  readonly topology: Topology;
  readonly machine: Machine;
  readonly crossesThreads: boolean;
  readonly releasesAtOnce: boolean;
  readonly tuning: Tuning;
  readonly budget: RestartBudget;
  onLastCommit(): void;
}

export interface JobPort {
  readonly name: string;
  readonly vertex: Vertex;
  readonly port: Port & { readonly handle: unknown };
}

const SOURCE_RECOVERY_MS = 600_000;

/** The part of a job that lives on the calling thread and outlasts its restarts. */
export class JobState {
  readonly name: string;
  readonly topology: Topology;
  readonly tuning: Tuning;
  readonly events = new Events<JobEvents>(['restart', 'commit', 'dead-letter', 'warning']);
  readonly store = new MemoryCommitStore();
  readonly counters: SharedArrayBuffer;
  readonly sources: readonly JobSource[];
  readonly ports: readonly JobPort[];

  generation = 0;
  /** Notified when a generation's actors are all running. */
  readonly generationStart = new Wakeup();
  /** How many restarts each operator has caused, and, under `undefined`, dead threads. */
  readonly restarts = new Map<string | undefined, number>();
  /** The source record of the failure that is about to be reported, if it has one. */
  failedAt: Place | undefined;
  setback: Setback | undefined;
  stopping: { readonly windows: 'keep' | 'emit' } | undefined;
  hasEnded = false;
  /** Wakes the sequencer of this generation. */
  onNews = (): void => {};

  private readonly clock: Clock;
  private cancelRefill: Cancel | undefined;
  private latestTime = -Infinity;
  private hasWarnedOfSkip = false;

  constructor(private readonly setup: JobStateSetup) {
    const { name, topology, tuning, crossesThreads, releasesAtOnce } = setup;
    const { clock, executor } = setup.machine;
    this.name = name;
    this.topology = topology;
    this.tuning = tuning;
    this.clock = clock;
    this.counters = allocateCounters(topology);
    const shared = {
      executor,
      wake: () => this.onNews(),
      warn: (warning: MillraceError) => this.events.warn(warning),
    };
    this.sources = topology.sources.map((vertex) => new JobSource(vertex, { ...shared, crossesThreads }));
    this.ports = topology.vertices.filter(isPort).map((vertex) => {
      const portName = vertex.node.config.port as string;
      const port = createPort(vertex.node.kind, {
        ...shared,
        name: portName,
        job: name,
        releasesAtOnce,
        tuning,
        clock,
      });
      return { name: portName, vertex, port };
    });
  }

  get inputs(): InputFeed[] {
    return this.sources.map(({ feed }) => feed).filter((feed) => feed instanceof InputFeed);
  }

  /** The clock, which is never let go back. */
  now(): number {
    this.latestTime = Math.max(this.latestTime, this.clock.now());
    return this.latestTime;
  }

  /** How far the sources have been let into the job. */
  progress(): Commit['progress'] {
    return this.sources.map((source) => source.progress.slice());
  }

  /** An operator that is in the middle of a batch on some thread. */
  runningVertex(): Vertex | undefined {
    const { topology, counters } = this;
    return topology.vertices.find((vertex) =>
      vertex.threads.some(
        (thread) => countersOf(counters, topology, vertex, thread)[Counter.isRunning] === 1,
      ),
    );
  }

  commit(epoch: ClosingEpoch): void {
    this.store.commit(epoch);
    for (const { port } of this.ports) port.commit(epoch.epoch);
    for (const [index, { feed }] of this.sources.entries()) {
      feed.commit(epoch.progress[index]);
      if (epoch.progress[index].every(({ ended }) => ended)) void feed.close();
    }
    // A commit of no blocks proves nothing: what failed may not have been tried again yet.
    if (epoch.hasBlocks && this.setback?.isPassedBy(epoch.progress)) {
      this.setback = undefined;
      this.setup.budget.refill();
    }
    for (const letter of epoch.deadLetters()) this.report(letter);
    this.events.announce('commit', { epoch: epoch.epoch });
    if (epoch.isLast) this.setup.onLastCommit();
  }

  /** The supervisor has decided on a restart. */
  noteRestart(error: unknown, delayMs: number): void {
    const operator = error instanceof MillraceError ? error.operator : undefined;
    this.restarts.set(operator, (this.restarts.get(operator) ?? 0) + 1);
    this.setback = new Setback(this.failedAt, this.progress());
    this.failedAt = undefined;
    // No commit passes the place where a quiet partition lost its connection, so time must do.
    this.cancelRefill?.();
    if (error instanceof MillraceError && error.code === 'SOURCE_FAILED') {
      this.cancelRefill = this.clock.after(
        delayMs + SOURCE_RECOVERY_MS,
        () => this.setup.budget.refill(),
        'watchdog',
      );
    }
    this.events.announce('restart', { operator, error, delayMs });
  }

  /** Ends a generation, and forgets all that it did after the last commit. */
  rollBack(): void {
    this.generation++;
    this.onNews = () => {};
    if (this.hasEnded) return;
    for (const [index, source] of this.sources.entries()) source.rewind(this.store.progress[index]);
    for (const { port } of this.ports) port.rollBack();
  }

  private report(letter: DeadLetter): void {
    if (this.events.announce('dead-letter', letter) || this.hasWarnedOfSkip) return;
    const isInStream = this.topology.vertices.some(
      ({ node, outputs }) =>
        node.name === letter.operator && outputs.some((edge) => edge.carries === 'dead letters'),
    );
    if (isInStream) return;
    this.hasWarnedOfSkip = true;
    const message =
      `job "${this.name}" skips records that fail, the first in operator "${letter.operator}": ` +
      `${messageOf(letter.error)}\n  To see them all, read flow.deadLetters or listen to 'dead-letter'`;
    this.events.warn(new MillraceError('SKIPPED', message, { cause: letter.error }));
  }
}

function createPort(kind: string, setup: PortSetup): JobPort['port'] {
  if (kind === 'view') return new ViewPort();
  return kind === 'live' ? new LivePort(setup) : new OutputPort(setup);
}
