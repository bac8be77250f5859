/**
 * With `at-least-once`, a sink's files appear before the job has stored any handle. A copy of the first
 * handle lies beside them until the job ends, so that a restart can still tell that they are its own.
 */
import { readFile } from 'node:fs/promises';
import { remove, syncFolder, unless, withFile, writeAt } from './disk.js';
import type { Handle } from './handle.js';
import type { Series } from './series.js';

const pathOf = (series: Series) => series.pathOf(`.${series.plainName}.first`);

/** Keeps the copy, safe from a crash. */
export async function saveFirstHandle(series: Series, handle: Handle): Promise<void> {
  await withFile(pathOf(series), 'w', async (file) => {
    await writeAt(file, 0, Buffer.from(JSON.stringify(handle)));
    await file.datasync();
  });
  await syncFolder(series.folder);
}

/** The copy, unless there is none or a crash tore it, in which case no file has appeared. */
export async function loadFirstHandle(series: Series): Promise<Handle | undefined> {
  const text = await unless(['ENOENT'], readFile(pathOf(series), 'utf8'));
  try {
    return text ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}

/** Removes the copy, if there is one. */
export function removeFirstHandle(series: Series): Promise<void> {
  return remove(pathOf(series));
}
