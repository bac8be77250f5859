/**
 * How many batches an output's reader has finished. It is written for each batch and never synced:
 * that is enough to survive `kill -9`, and if it is lost the last commit has an older count.
 */
import { closeSync, constants, openSync, readFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';

export const CURSOR_NAME = /^output-[\w-]+\.read$/;

export const cursorName = (id: string): string => `output-${id}.read`;

export function writeCursor(folder: string, id: string, read: number): void {
  const bytes = Buffer.alloc(12);
  bytes.writeDoubleLE(read);
  bytes.writeUInt32LE(crc32(bytes.subarray(0, 8)), 8);
  let file: number | undefined;
  try {
    file = openSync(join(folder, cursorName(id)), constants.O_WRONLY | constants.O_CREAT);
    writeSync(file, bytes, 0, bytes.length, 0);
  } catch {
    // The reader must not fail for this. At worst a batch repeats, and the next commit reports the disk.
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

/** 0 if the file is missing or damaged. */
export function readCursor(folder: string, id: string): number {
  try {
    const bytes = readFileSync(join(folder, cursorName(id)));
    return bytes.readUInt32LE(8) === crc32(bytes.subarray(0, 8)) ? bytes.readDoubleLE() : 0;
  } catch {
    return 0;
  }
}
