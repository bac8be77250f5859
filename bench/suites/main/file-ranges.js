import { closeSync, fstatSync, openSync, readSync } from 'node:fs';

/** How much each peer reads at a time. It is far longer than any line. */
export const CHUNK_BYTES = 256 * 1024;

const NEWLINE = 10;

/** Cuts a file at line ends into `count` ranges `{ path, from, to }` of about the same size. */
export function cutIntoRanges(path, count) {
  const file = openSync(path);
  const { size } = fstatSync(file);
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  const ranges = [];
  for (let part = 1, from = 0; part <= count; part++) {
    const near = Math.floor((size * part) / count);
    const length = readSync(file, buffer, 0, CHUNK_BYTES, near);
    const to = near + buffer.subarray(0, length).indexOf(NEWLINE) + 1;
    ranges.push({ path, from, to });
    from = to;
  }
  closeSync(file);
  return ranges;
}

/** Yields the lines of a range, an array for each chunk. Every line must end in a newline. */
export function* readRange({ path, from, to }) {
  const file = openSync(path);
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  try {
    for (let position = from; position < to; ) {
      const length = readSync(file, buffer, 0, Math.min(CHUNK_BYTES, to - position), position);
      const end = buffer.subarray(0, length).lastIndexOf(NEWLINE);
      if (end === -1) throw new Error(`${path}: the line at byte ${position} has no end`);
      yield buffer.toString('utf8', 0, end).split('\n');
      position += end + 1;
    }
  } finally {
    closeSync(file);
  }
}
