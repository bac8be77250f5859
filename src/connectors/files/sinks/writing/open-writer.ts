import type { SinkOpenContext } from '../../../../core/sink.js';
import { storageError } from '../../../../core/storage-error.js';
import type { Layout } from '../format.js';
import { catchUp } from './catch-up.js';
import { claim } from './claims.js';
import { makeFolder } from './disk.js';
import { FileWriter } from './file-writer.js';
import type { Handle } from './handle.js';
import { checkHandle, recover } from './recovery.js';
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
  const { format } = target;
  const series = new Series(target);
  const layout = typeof format.header === 'string' ? undefined : await format.header();
  const runsAhead = context.delivery === 'at-least-once';
  let release: (() => void) | undefined;
  try {
    if (handle === undefined) await makeFolder(series.folder);
    release = await claim(series);
    const recovery = handle === undefined ? undefined : await resume(series, layout, handle, runsAhead);
    if (!recovery) await refuseAllTaken(series);
    return new FileWriter({ series, layout, release }, handle, recovery);
  } catch (error) {
    release?.();
    throw storageError(`open ${series.show(series.plainName)}`, error);
  }
}

async function resume(series: Series, layout: Layout | undefined, handle: Handle, runsAhead: boolean) {
  const place = checkHandle(series, layout, handle);
  return (runsAhead && (await catchUp(series, handle))) || recover(series, handle, place);
}

async function refuseAllTaken(series: Series): Promise<void> {
  // The first name is also asked for, as a listing misses it on a disk that ignores letter case.
  for (const name of new Set([...(await series.list()), series.nameOf({ index: 0 })])) {
    await refuseTaken(series, name, true);
  }
}
