import { basename } from 'node:path';
import { MillraceError } from '../../core/errors.js';
import type { FoundFile } from './paths.js';

/** Where a file source goes on. A `stateDir` stores it, so every later release must understand it. */
export interface FilePosition {
  /** The file's name as the user wrote it. For a followed file it stays the same through rotations. */
  readonly file: string;
  /** How many bytes of content have been read. For gzip, that counts unpacked bytes. */
  readonly offset: number;
  /** The line at `offset`, counted from 1. */
  readonly line: number;
  /** The CRC-32 of the first 1024 bytes before `offset`, or of all if there are fewer. */
  readonly head: number;
  /** The same of the last 1024. */
  readonly tail: number;
  /** With `consecutive`: how many files came before this one. */
  readonly index?: number;
  readonly gzip?: GzipPosition;
  /** This content has left the name `file` and has been given up, so it is not missed if it is gone. */
  readonly rotated?: true;
}

/** A gzip file as it is on disk, by which it is recognised without being unpacked. */
export interface GzipPosition {
  readonly size: number;
  /** The CRC-32 of its last 1024 bytes, which hold gzip's own checksum of all the content. */
  readonly tail: number;
  /** About how much of `size` has been read. They are equal only at the end. */
  readonly read: number;
}

/** How a file can fail to hold what a position says was read from it. */
export type Change = 'gone' | 'shrunk' | 'replaced' | 'continued';

/** Whether `file` is what took the name of the position's content, however alike the two are. */
export function isReplacement(file: FoundFile, position: FilePosition): boolean {
  return position.rotated === true && basename(file.name) === basename(position.file);
}

/** What is left to do when the data can't be put right. */
export const START_OVER =
  'give the source another name and list its old one in dropState, which reads all its files from the start';

/**
 * The error for a file that can't be read on from `position`.
 *
 * @example
 * throw sourceChanged('shrunk', position); // "a.log" has shrunk since 12 lines (340 bytes) were read from it…
 */
export function sourceChanged(change: Change, { file, line, offset }: FilePosition, name = file) {
  const read = `${line - 1} ${line === 2 ? 'line' : 'lines'} (${offset} bytes)`;
  const restore = `Put the file back as it was, or ${START_OVER}`;
  const message = {
    gone: `"${name}" is gone, and had not been read to its end, only ${read}. ${restore}`,
    shrunk: `"${name}" has shrunk to less than the ${read} read from it. ${restore}`,
    replaced: `"${name}" was replaced: it no longer starts with the ${read} read from it. ${restore}`,
    continued:
      `"${name}" ended in line ${line - 1} with no line break, and that line was continued after it had been read. ` +
      `${restore}. A file that is still being written needs follow: true`,
  }[change];
  return new MillraceError('SOURCE_CHANGED', message);
}
