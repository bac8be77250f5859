// No library and two threads: the calling thread runs the plain loop on the first half of the file and
// one worker runs it on the second. The worker's windows come back as columns, and are merged at the end.
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { aggregateRange } from './aggregate-range.js';
import { cutIntoRanges } from './file-ranges.js';
import { RangeMerger } from './range-merger.js';

export async function run(path, consume) {
  const [firstHalf, secondHalf] = cutIntoRanges(path, 2);
  const worker = new Worker(new URL('./plain-split-worker.js', import.meta.url), { workerData: secondHalf });
  const merger = new RangeMerger(consume, aggregateRange(firstHalf, consume).closeAll());
  const [packed] = await once(worker, 'message');
  merger.add(packed);
  merger.finish();
}
