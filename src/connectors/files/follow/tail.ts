import type { FileHandle } from 'node:fs/promises';
import { CHUNK_BYTES, type Chunk, readAt } from '../chunks.js';
import { FINGERPRINT_BYTES } from '../fingerprint.js';
import { CR, LF } from '../scanner.js';

/** Thrown by `tail` when the bytes that it has given are no longer those of the file. */
export class Truncation extends Error {}

/** What `tail` knows when it has read all there is. */
export interface Lull {
  /** When the last bytes came, by `performance.now()`. */
  readonly sinceMs: number;
  readonly isMidLine: boolean;
  readonly isDeleted: boolean;
}

/**
 * The content of an open file from `offset` on, as it grows. At its end, `awaitMore` either waits
 * and gives true, or gives false to end after one more look.
 *
 * @example
 * for await (const { bytes } of tail(handle, 0, () => watcher.wait().then(() => true))) use(bytes);
 */
export async function* tail(
  handle: FileHandle,
  offset: number,
  awaitMore: (lull: Lull) => Promise<boolean>,
): AsyncGenerator<Chunk, void> {
  let diskOffset = offset;
  let first: Buffer | undefined;
  let recent = Buffer.alloc(0);
  let buffer = Buffer.alloc(0);
  let sinceMs = performance.now();

  for (let isLastLook = false; ; ) {
    const { size, nlink } = await handle.stat();
    if (size < diskOffset) throw new Truncation();
    // A file that was truncated may have grown past the offset again, so each read starts with known bytes.
    const wanted = recent.length + Math.min(size - diskOffset, CHUNK_BYTES);
    if (buffer.length < wanted || buffer.length > 64 * wanted) buffer = Buffer.allocUnsafeSlow(wanted);
    const { bytesRead } = await handle.read(buffer, 0, wanted, diskOffset - recent.length);
    const read = buffer.subarray(0, bytesRead);
    if (!recent.equals(read.subarray(0, recent.length))) throw new Truncation();

    const bytes = read.subarray(recent.length);
    if (bytes.length > 0) {
      diskOffset += bytes.length;
      if (diskOffset > FINGERPRINT_BYTES) {
        const start = await readAt(handle, 0, FINGERPRINT_BYTES);
        first ??= start;
        if (!first.equals(start)) throw new Truncation();
      }
      recent = Buffer.from(read.subarray(-FINGERPRINT_BYTES));
      sinceMs = performance.now();
      yield { bytes, diskOffset };
    } else if (isLastLook) return;
    else {
      const last = recent.at(-1) ?? LF;
      isLastLook = !(await awaitMore({
        sinceMs,
        isMidLine: last !== LF && last !== CR,
        isDeleted: nlink === 0,
      }));
    }
  }
}
