// A Piscina pool whose tasks are byte ranges, which the workers read themselves, so no event crosses a
// thread. Windows come back as transferred columns, and are merged in file order while later tasks run.
import { Piscina } from 'piscina';
import { cutIntoRanges } from './file-ranges.js';
import { RangeMerger } from './range-merger.js';

/** More tasks let merging overlap with parsing, but each cut leaves a window to merge. */
const TASKS_PER_THREAD = 2;

export async function run(path, consume, threads) {
  const pool = new Piscina({
    filename: new URL('./piscina-worker.js', import.meta.url).href,
    minThreads: threads,
    maxThreads: threads,
  });
  const tasks = cutIntoRanges(path, threads * TASKS_PER_THREAD).map((range) => pool.run(range));
  const merger = new RangeMerger(consume);
  for (const task of tasks) merger.add(await task);
  merger.finish();
  await pool.destroy();
}
