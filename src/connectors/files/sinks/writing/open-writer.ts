import { MillraceError } from '../../../../core/errors.js';
import type { SinkOpenContext } from '../../../../core/sink.js';
import { storageError } from '../../../../core/storage-error.js';
import type { Layout } from '../format.js';
import { catchUp } from './catch-up.js';
import { claim } from './claims.js';
import { makeFolder } from './disk.js';
import { FileWriter } from './file-writer.js';
import { loadFirstHandle } from './first-handle.js';
import type { Handle } from './handle.js';
import { checkHandle, type Recovery, recover } from './recovery.js';
import { refuseTaken } from './refusals.js';
import { Series, type Target } from './series.js';

/**
 * Checks that the files are free, or as the handle says, and gives their writer. It changes no file.
 *
 * @example
 * const writer = await openWriter(target, { handle: undefined, delivery: 'exactly-once', signal });
 */
export async function openWriter(target: Target, context: SinkOpenContext<Handle>): Promise<FileWriter> {
  const { handle } = context;
  const { format, overwrite } = target;
  const series = new Series(target);
  const layout = typeof format.header === 'string' ? undefined : await format.header();
  const runsAhead = context.delivery === 'at-least-once';
  // With overwrite, a restart that has no handle simply begins again.
  const keepsFirstHandle = runsAhead && !overwrite;
  let release: (() => void) | undefined;
  try {
    if (handle === undefined) await makeFolder(series.folder);
    release = await claim(series);
    let recovery: Recovery | undefined;
    if (handle !== undefined) recovery = await resume(series, layout, handle, runsAhead);
    else if (keepsFirstHandle) recovery = await resumeFromFirstHandle(series, layout);
    if (!recovery) await refuseAllTaken(series);
    return new FileWriter({ series, layout, keepsFirstHandle, release }, handle, recovery);
  } catch (error) {
    release?.();
    throw storageError(`open ${series.show(series.plainName)}`, error);
  }
}

async function resume(series: Series, layout: Layout | undefined, handle: Handle, runsAhead: boolean) {
  const place = checkHandle(series, layout, handle);
  return (runsAhead && (await catchUp(series, handle))) || recover(series, handle, place);
}

async function resumeFromFirstHandle(series: Series, layout: Layout | undefined) {
  const handle = await loadFirstHandle(series);
  try {
    return handle && (await resume(series, layout, handle, true));
  } catch (error) {
    // The copy does not describe these files, so this is a new job.
    if (error instanceof MillraceError) return undefined;
    throw error;
  }
}

async function refuseAllTaken(series: Series): Promise<void> {
  // The first name is also asked for, as a listing misses it on a disk that ignores letter case.
  for (const name of new Set([...(await series.list()), series.nameOf({ index: 0 })])) {
    await refuseTaken(series, name, true);
  }
}
