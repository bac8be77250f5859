import { MillraceError } from '../../../core/errors.js';
import { isAbsence, isGzip, openFile, readAt, readChunks, readGzipEnd } from '../chunks.js';
import { checksum, FINGERPRINT_BYTES, Fingerprint } from '../fingerprint.js';
import type { FoundFile } from '../paths.js';
import type { Change, FilePosition } from '../position.js';
import { CR, LF } from '../scanner.js';

/**
 * A file that holds what was read is `'finished'` if it is known to hold no more, and else `'unfinished'`.
 * One whose last line was `'continued'` is the same file, but can't be read on.
 */
export type Verdict = 'finished' | 'unfinished' | Change;

/** Whether a verdict says that the file is the one from which the position was taken. */
export const isSameFile = (verdict: Verdict): boolean =>
  verdict === 'finished' || verdict === 'unfinished' || verdict === 'continued';

/**
 * Compares a file with what a position says was read. Only a gzip file that differs on disk from the
 * one that was read costs more than two small reads.
 *
 * @example
 * await compare(file, position); // 'shrunk'
 */
export async function compare(file: FoundFile, position: FilePosition): Promise<Verdict> {
  try {
    return await (isGzip(file) ? compareGzip(file, position) : comparePlain(file, position));
  } catch (error) {
    if (isAbsence(error)) return 'gone';
    if (error instanceof MillraceError && error.code === 'BAD_SOURCE') return 'replaced';
    throw error;
  }
}

async function comparePlain(file: FoundFile, position: FilePosition): Promise<Verdict> {
  const { offset, head, tail } = position;
  const length = Math.min(offset, FINGERPRINT_BYTES);
  const handle = await openFile(file);
  try {
    const end = await readAt(handle, offset - length, length + 1);
    const start = offset === length ? end.subarray(0, length) : await readAt(handle, 0, length);
    if (start.length === length && checksum(start) !== head) return 'replaced';
    if (end.length < length) return 'shrunk';
    if (checksum(end.subarray(0, length)) !== tail) return 'replaced';
    return end.length === length ? 'finished' : goesOn(position, end[length - 1], end[length]);
  } finally {
    await handle.close();
  }
}

async function compareGzip(file: FoundFile, position: FilePosition): Promise<Verdict> {
  const { offset, head, tail, gzip } = position;
  const packed = await readGzipEnd(file);
  if (gzip?.size === packed.size && gzip.tail === packed.tail) {
    return gzip.read === gzip.size ? 'finished' : 'unfinished';
  }
  const fingerprint = new Fingerprint();
  let passed = 0;
  let next: number | undefined;
  for await (const { bytes } of readChunks(file, 0)) {
    const part = bytes.subarray(0, offset - passed);
    fingerprint.add(part);
    passed += part.length;
    if (passed >= Math.min(offset, FINGERPRINT_BYTES) && fingerprint.head !== head) return 'replaced';
    next = bytes.at(part.length);
    if (next !== undefined) break;
  }
  if (passed < offset) return 'shrunk';
  if (fingerprint.tail !== tail) return 'replaced';
  // Even with nothing after it, the file is read to its end, for a position that spares the next start this.
  return next === undefined ? 'unfinished' : goesOn(position, fingerprint.lastByte, next);
}

function goesOn({ line }: FilePosition, last: number | undefined, next: number): Verdict {
  const isBetweenLines = line === 1 || [last, next].some((byte) => byte === LF || byte === CR);
  return isBetweenLines ? 'unfinished' : 'continued';
}
