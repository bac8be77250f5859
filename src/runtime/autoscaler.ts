/** Chooses the number of threads for `threads: { min, max }`. */
import { MillraceError, messageOf } from '../core/errors.js';
import type { Cancel } from '../core/platform.js';
import { isPort } from './dataflow/topology.js';
import type { JobRun } from './job-run.js';

export interface ThreadRange {
  readonly min: number;
  readonly max: number;
}

export interface Sample {
  /** How many threads' worth of work was done since the sample before. */
  readonly busyThreads: number;
  /** True if the sources were waiting for the operators. */
  readonly isBacklogged: boolean;
}

const SAMPLE_MS = 250;
/** Growing is urgent and shrinking is not, so they look back for 2 and for 15 seconds. */
const GROW_SAMPLES = 8;
const SHRINK_SAMPLES = 60;
/** Threads that are this busy are the bottleneck. If they are not, more of them would not help. */
const BUSY = 0.7;
/** It shrinks only as far as leaves the threads this busy, well below the point at which it grows. */
const COMFORTABLE = 0.5;
/** The job spends at most one part in this many on rescaling, which takes long if its state is large. */
const REST_RATIO = 10;

/** The threads that a job should have, after `samples` on `threads` of them. */
export function threadsWanted(
  samples: readonly Sample[],
  threads: number,
  { min, max }: ThreadRange,
): number {
  const mean = (count: number, pick: (sample: Sample) => number): number =>
    samples.length < count
      ? Number.NaN
      : samples.slice(-count).reduce((sum, each) => sum + pick(each), 0) / count;
  const isBusy = mean(GROW_SAMPLES, ({ busyThreads }) => busyThreads) >= BUSY * threads;
  if (isBusy && mean(GROW_SAMPLES, ({ isBacklogged }) => Number(isBacklogged)) >= 0.5) {
    return Math.max(threads, Math.min(max, Math.max(min, 2 * threads)));
  }
  const needed = Math.ceil(mean(SHRINK_SAMPLES, ({ busyThreads }) => busyThreads) / COMFORTABLE);
  return needed < threads && !isBusy ? Math.min(threads, Math.max(min, needed)) : threads;
}

/** Watches a job, and rescales it, until it is cancelled. */
export function autoscale(run: JobRun, range: ThreadRange): Cancel {
  const { state } = run;
  const { clock } = run.setup.machine;
  const measure = () => ({
    atMs: clock.elapsedMs(),
    busyMs: state.counters.total(
      state.topology.vertices.filter((vertex) => !isPort(vertex)),
      'busyMs',
    ),
    generation: state.generation,
  });
  let last = measure();
  let samples: Sample[] = [];
  let cancel = clock.after(SAMPLE_MS, look, 'watchdog');

  async function look(): Promise<void> {
    const now = measure();
    const busyThreads = (now.busyMs - last.busyMs) / (now.atMs - last.atMs);
    // A restore keeps threads busy, but says nothing about the load.
    const isSteady = now.generation === last.generation && state.committedGeneration === now.generation;
    samples = isSteady
      ? [...samples.slice(-SHRINK_SAMPLES), { busyThreads, isBacklogged: state.isBacklogged }]
      : [];
    last = now;
    const wanted = threadsWanted(samples, state.topology.threads, range);
    let restMs = SAMPLE_MS;
    if (wanted !== state.topology.threads && !state.stopping) {
      try {
        await run.rescale(wanted);
      } catch (cause) {
        const message = `job "${state.name}" stays on ${state.topology.threads} threads: ${messageOf(cause)}`;
        return state.events.warn(new MillraceError('CANNOT_LOAD', message, { cause }));
      }
      restMs += REST_RATIO * (clock.elapsedMs() - now.atMs);
    }
    if (!state.hasEnded) cancel = clock.after(restMs, look, 'watchdog');
  }
  return () => cancel();
}
