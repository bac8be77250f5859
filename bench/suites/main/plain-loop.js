// No library and one thread: synchronous reads of large chunks, JSON.parse on each line, and a Map for
// each window, which is handed over when the watermark passes it.
import { aggregateRange } from './aggregate-range.js';
import { cutIntoRanges } from './file-ranges.js';

export function run(path, consume) {
  const [wholeFile] = cutIntoRanges(path, 1);
  for (const rows of aggregateRange(wholeFile, consume).closeAll()) consume(rows);
}
