import { MillraceError } from '../../../../core/errors.js';
import { look } from './disk.js';
import type { Series } from './series.js';

/**
 * Throws if a new file can't have this name. Only a job's first commit may replace a file.
 *
 * @example
 * await refuseTaken(series, 'out.jsonl', true); // FILE_EXISTS: toJsonl: "out.jsonl" exists, …
 */
export async function refuseTaken(series: Series, name: string, isFirst: boolean): Promise<void> {
  const { format, overwrite } = series.target;
  const found = await look(series.pathOf(name));
  if (!found || (found.isFile() && isFirst && overwrite)) return;
  const kind = found.isDirectory() ? 'a directory' : found.isSymbolicLink() ? 'a link' : 'a pipe or a device';
  const cure = isFirst
    ? 'move it away, or pass { overwrite: true } to replace it'
    : 'move it away, since { overwrite: true } replaces files only when a job first starts';
  const problem = found.isFile()
    ? `exists, and this job did not write it; ${cure}`
    : `is ${kind}; give the path of an ordinary file`;
  throw new MillraceError('FILE_EXISTS', `${format.name}: ${series.show(name)} ${problem}`);
}

/**
 * The error for a file that is not as the job left it.
 *
 * @example
 * throw changed(series, 'out.jsonl', 'is missing');
 */
export function changed(series: Series, name: string, problem: string): MillraceError {
  return new MillraceError(
    'FILE_CHANGED',
    `${series.target.format.name}: ${series.show(name)} ${problem}. ` +
      'Undo that change, or, to begin a new file, give the sink another name and list its old one in dropState',
  );
}

/**
 * The same for a file that is missing or has the wrong length.
 *
 * @example
 * throw wrongSize(series, 'out.jsonl', 10, 12); // … is shorter than the job left it: 10 bytes, not 12
 */
export function wrongSize(
  series: Series,
  name: string,
  found: number | undefined,
  left: number,
): MillraceError {
  if (found === undefined)
    return changed(series, name, 'is missing: it was removed, or the path has changed');
  const how = found < left ? 'shorter' : 'longer';
  return changed(series, name, `is ${how} than the job left it: ${found} bytes, not ${left}`);
}
