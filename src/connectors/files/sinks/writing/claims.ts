import { realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { MillraceError } from '../../../../core/errors.js';
import { perThread } from '../../../../core/per-thread.js';
import { unless } from './disk.js';
import type { Series } from './series.js';

const claimed = perThread('fileSinks', () => new Set<string>());

/**
 * Reserves a path for one sink, and gives the function that frees it.
 *
 * @example
 * const release = await claim(series);
 */
export async function claim(series: Series): Promise<() => void> {
  const { folder, plainName, target } = series;
  const path = join((await unless(['ENOENT'], realpath(folder))) ?? folder, plainName);
  if (claimed.has(path)) {
    throw new MillraceError(
      'OUTPUT_IN_USE',
      `${target.format.name}: another sink is writing ${series.show(plainName)}; ` +
        'give each its own path, or merge their streams',
    );
  }
  claimed.add(path);
  return () => void claimed.delete(path);
}
