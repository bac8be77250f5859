import { isGzip, openIfPresent, readAt } from '../chunks.js';
import { checksum, FINGERPRINT_BYTES } from '../fingerprint.js';
import type { FoundFile } from '../paths.js';
import { rotatedAmong } from '../rotated-names.js';

/**
 * Marks the files that are followed. Packed files do not grow, and the name of a rotated one only ever
 * passes to content that was read under another name, so these are read once.
 *
 * @example
 * await markFollowed([appLog, appLog1], false); // [{ ...appLog, isFollowed: true, firstBytes }, appLog1]
 */
export async function markFollowed(files: readonly FoundFile[], consecutive: boolean): Promise<FoundFile[]> {
  const readOnce = consecutive ? new Set(files.slice(0, -1)) : rotatedAmong(files);
  const marked: FoundFile[] = [];
  for (const file of files) {
    if (isGzip(file) || readOnce.has(file)) marked.push(file);
    else marked.push({ ...file, isFollowed: true, firstBytes: await firstBytesOf(file) });
  }
  return marked;
}

async function firstBytesOf(file: FoundFile): Promise<FoundFile['firstBytes']> {
  const handle = file.sizeBytes > 0 ? await openIfPresent(file) : undefined;
  const bytes = handle && (await readAt(handle, 0, FINGERPRINT_BYTES).finally(() => handle.close()));
  return bytes?.length ? { length: bytes.length, checksum: checksum(bytes) } : undefined;
}
