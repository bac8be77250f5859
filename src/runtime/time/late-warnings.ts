import { MillraceError } from '../../core/errors.js';
import type { Cancel, Clock } from '../../core/platform.js';
import type { GraphNode } from '../../plan/graph.js';
import { Counter } from '../dataflow/counters.js';
import type { JobState } from '../job-state.js';
import { Timelines } from './timelines.js';

/** A job that may never end collects figures for this long after an operator's first late record. */
const COLLECT_MS = 10_000;

const UNITS = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['m', 60_000],
  ['s', 1000],
] as const;

interface Tally {
  /** What earlier runs had counted. */
  readonly before: number;
  count: number;
  shortfallMs: number;
  cancelTimer?: Cancel | undefined;
}

/** Warns once for each operator that leaves late records out, unless the program reads them. */
export class LateWarnings {
  /** Of the operators that have not been warned of yet. */
  private tallies: Map<GraphNode, Tally> | undefined;

  constructor(
    private readonly job: JobState,
    private readonly clock: Clock,
  ) {}

  /** Called when the job has found its state. */
  begin(): void {
    const unheard = this.job.nodes.filter((node) => !this.hasReader(node));
    this.tallies ??= new Map(
      unheard.map((node) => [node, { before: this.committedCount(node), count: 0, shortfallMs: 0 }]),
    );
  }

  /** Called after each commit, so that a record that a restart replays is counted once. */
  update(): void {
    const { counters, topology, sources } = this.job;
    for (const [node, tally] of this.tallies ?? []) {
      const count = this.committedCount(node) - tally.before;
      if (count <= tally.count) continue;
      tally.count = count;
      tally.shortfallMs = Math.max(tally.shortfallMs, counters.most(topology.stagesOf(node), 'shortfallMs'));
      if (topology.stagesOf(node)[0].sources.every((index) => sources[index].isBounded)) continue;
      tally.cancelTimer ??= this.clock.after(COLLECT_MS, () => this.warn(node, tally, ' so far'), 'watchdog');
    }
  }

  /** Called when the job ends. */
  end(): void {
    for (const [node, tally] of this.tallies ?? []) if (tally.count > 0) this.warn(node, tally, '');
  }

  private committedCount(node: GraphNode): number {
    return this.job.saved[node.id]?.counts[Counter.late] ?? 0;
  }

  /** A `late()` is a node of its own, which reads the same stream as its window, with the same settings. */
  private hasReader({ kind, inputs, config }: GraphNode): boolean {
    const { nodes } = this.job;
    const isAlike = ([name, value]: [string, unknown]): boolean =>
      JSON.stringify(value) === JSON.stringify(config[name]);
    return nodes.some(
      (late) =>
        late.kind === 'late' &&
        kind === 'window' &&
        String(late.inputs) === String(inputs) &&
        Object.entries(late.config).every(isAlike) &&
        nodes.some((reader) => reader.inputs.includes(late.id)),
    );
  }

  private warn(node: GraphNode, { count, shortfallMs, cancelTimer }: Tally, soFar: string): void {
    const { topology, events } = this.job;
    cancelTimer?.();
    this.tallies?.delete(node);
    const timelines = new Timelines(topology).before(topology.stagesOf(node)[0]);
    const delays = new Set(Array.from(timelines.keys(), ({ maxDelayMs }) => maxDelayMs));
    const [delayMs = Infinity] = delays;
    let cure = `A maxDelay that is ${atLeast(shortfallMs)} larger`;
    if (delays.has(Infinity)) cure = `Watermarks that stay ${atLeast(shortfallMs)} further behind`;
    else if (delays.size === 1) cure = `A maxDelay of '${atLeast(delayMs + shortfallMs)}'`;
    const [records, them] = count === 1 ? ['record', 'it'] : ['records', 'them'];
    const message = `operator "${node.name}" has left out ${count} late ${records}${soFar}. ${cure} would have kept ${them}`;
    events.warn(new MillraceError('LATE', message, { operator: node.name }));
  }
}

/** A duration that is easy to read, and at most a tenth more than `ms`. */
function atLeast(ms: number): string {
  const fits = ([, size]: readonly [string, number]): boolean => ms % size === 0 || ms >= 10 * size;
  const [unit, size] = UNITS.find(fits) ?? ['ms', 1];
  return `${Math.ceil(ms / size)}${unit}`;
}
