/** What the names of rotated logs say: which file they came from, and in which order. */
import { basename, extname } from 'node:path';
import type { FoundFile } from './paths.js';

/** `app.log.1`, `app.log-20240131` and `app.log.old`; `app.1.log` and `app-2024-01-31.log`. Not `worker-2.log`. */
const ROTATION_MARKS = [
  /[._-](\d[\d._T:-]*|old|bak)$/,
  /(\.\d+|[._-]\d{4}-?\d\d-?\d\d[\d._T:-]*)(?=\.[a-z]+$)/i,
];

/** The least spread of modification times that copying a folder does not explain. */
const TELLING_SPREAD_MS = 1000;

/** A file and the time of its last change. */
export interface DatedFile extends FoundFile {
  readonly modifiedMs: number;
}

const unpacked = (name: string): string => name.replace(/\.gz$/i, '');

/**
 * The files whose names mark them as rotated from another of the same files.
 *
 * @example
 * rotatedAmong([appLog, appLog1, workerLog]); // Set { appLog1 }
 */
export function rotatedAmong(files: readonly FoundFile[]): Set<FoundFile> {
  const paths = new Set(files.map(({ path }) => path));
  const isRotated = (path: string): boolean =>
    ROTATION_MARKS.some((mark) => mark.test(path) && paths.has(path.replace(mark, '')));
  return new Set(files.filter(({ path }) => isRotated(unpacked(path))));
}

/**
 * What a rotation may have added to the name `followed` to give `name`, if it is such a name.
 *
 * @example
 * rotationMark('app-2024-01-31.log.gz', 'app.log'); // '-2024-01-31'
 */
export function rotationMark(name: string, followed: string): string | undefined {
  const plain = unpacked(name);
  if (name === followed) return undefined;
  if (plain.startsWith(followed)) return plain.slice(followed.length);
  const extension = extname(followed);
  const stem = basename(followed, extension);
  if (!plain.startsWith(stem) || !plain.endsWith(extension)) return undefined;
  const mark = plain.slice(stem.length, plain.length - extension.length);
  return /^[._-]/.test(mark) ? mark : undefined;
}

/**
 * The files that were rotated after `left`, oldest first: those whose names differ from its name only
 * in the numbers that rotation added. Dates count up. Counters count down, as in logrotate, unless the
 * times of the files plainly say otherwise. Times alone would not do, because a copy loses them.
 *
 * @example
 * rotatedAfter(appLog3, files, 'app.log', Date.now()); // [appLog2, appLog1]
 */
export function rotatedAfter<File extends DatedFile>(
  left: File,
  files: readonly File[],
  followed: string,
  followedModifiedMs: number,
): File[] {
  const nameOf = (file: File): string => unpacked(basename(file.path));
  const markOf = (file: File): string => rotationMark(basename(file.path), followed) ?? '';
  const shapeOf = (file: File): string =>
    `${nameOf(file).startsWith(followed)} ${markOf(file).replace(/\d+/g, '0')}`;
  if (!/\d/.test(markOf(left))) return [];

  // While a file is being packed it has two names, and only the plain one is whole.
  const byName = new Map<string, File>();
  for (const file of files.filter((each) => shapeOf(each) === shapeOf(left))) {
    if (!byName.has(nameOf(file)) || file.path === unpacked(file.path)) byName.set(nameOf(file), file);
  }
  byName.set(nameOf(left), left);
  const family = [...byName.values()].sort((a, b) =>
    markOf(a).localeCompare(markOf(b), 'en', { numeric: true }),
  );

  const times = [...family.map((file) => file.modifiedMs), followedModifiedMs];
  const timesRise =
    times.every((time, at) => at === 0 || time >= times[at - 1]) &&
    times[family.length - 1] - times[0] >= TELLING_SPREAD_MS;
  if (!/\d{4}/.test(markOf(left)) && !timesRise) family.reverse();
  return family.slice(family.indexOf(left) + 1);
}
