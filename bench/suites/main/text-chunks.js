import { createReadStream } from 'node:fs';
import { CHUNK_BYTES } from './file-ranges.js';

/** A file as a Node stream of large strings, which is where the stream libraries start. */
export function readTextChunks(path) {
  return createReadStream(path, { encoding: 'utf8', highWaterMark: CHUNK_BYTES });
}

/** Gives a function from each chunk to the lines that it completes. Every line must end in a newline. */
export function lineSplitter() {
  let unfinished = '';
  return (chunk) => {
    // Joining the rest to the first line, not to the chunk, avoids copying the chunk.
    const lines = chunk.split('\n');
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop();
    return lines;
  };
}
