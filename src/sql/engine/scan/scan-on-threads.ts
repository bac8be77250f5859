import { MillraceError, messageOf } from '../../../core/errors.js';
import { SINK } from '../../../core/sink.js';
import { launch } from '../../../flow/launch.js';
import { DEFAULT_TUNING } from '../../../runtime/pace.js';
import { workerMachine } from '../../../scheduler/worker-machine.js';
import { asSqlError, badRecord } from '../../connectors/failures.js';
import { isSqlError } from '../../errors.js';
import type { Environment } from '../../expressions/environment.js';
import type { Delta } from '../../steps/step.js';
import { type Piece, unpack } from '../graph/piece.js';
import type { ScanParams } from './scan-graph.js';

export interface ScanOptions {
  readonly threads: number;
  readonly environment: Environment;
  readonly signal: AbortSignal;
  /** The reading waits for it. */
  take(this: void, delta: Delta): Promise<void>;
}

/** Runs the job of scan-graph.ts to its end, on threads of its own. */
export async function scanOnThreads(params: ScanParams, options: ScanOptions): Promise<void> {
  const { threads, environment, signal, take } = options;
  const machine = workerMachine(threads);
  try {
    // Workers import that module, so it must be bundled apart from this one.
    const { SCAN, scanGraph } = await import('./scan-graph.js');
    const write = async (pieces: readonly unknown[]): Promise<void> => {
      for (const piece of pieces) await take(unpack(piece as Piece));
    };
    const graph = scanGraph({ ...params, environment, results: { [SINK]: { write } } });
    const run = launch(
      { id: SCAN, params: () => ({ value: params }), graph },
      // Results are taken before they are committed, so a restart would repeat some.
      { name: 'query', delivery: 'at-least-once', onError: 'fail', restart: { maxRestarts: 0 }, signal },
      { where: 'query', threads: { min: threads, max: threads }, machine, tuning: DEFAULT_TUNING },
    );
    run.isWatched = true;
    await run.started;
    const { error } = await run.ended;
    if (error) throw error;
  } catch (error) {
    signal.throwIfAborted();
    throw asIfInPlace(error);
  } finally {
    machine.discardUnused();
  }
}

/** The error that the query would have had on the calling thread. */
function asIfInPlace(error: unknown): unknown {
  if (error instanceof MillraceError && error.code === 'BAD_RECORD') {
    return badRecord(error.position, messageOf(error.cause));
  }
  for (let cause = error; cause instanceof Error; cause = cause.cause) if (isSqlError(cause)) return cause;
  return asSqlError(error);
}
