// The main job on two threads, with windows that are `overlap` times as long as the time between them.
import { count, hopping, pipeline, sum, tumbling } from 'millrace';
import { jsonl } from 'millrace/files';
import { isKept, MAX_DELAY_MS } from '../main/rules.js';

/** The main job's input spans 200 s, so its 10 s would leave the windows no room to slide. */
const SLIDE_MS = 1000;

const windowed = pipeline(import.meta.url, (flow, { path, overlap }) => ({
  totals: flow
    .from(jsonl(path))
    .eventTime((event) => event.time, { maxDelay: MAX_DELAY_MS })
    .filter(isKept)
    .keyBy((event) => event.key)
    .window(overlap === 1 ? tumbling(SLIDE_MS) : hopping(overlap * SLIDE_MS, SLIDE_MS))
    .aggregate({ n: count(), total: sum((event) => event.amount) }),
}));

export async function run(path, overlap, consume) {
  const job = await windowed.start({ path, overlap }, { threads: 2 });
  for await (const rows of job.outputs.totals.batches()) consume(rows);
  await job.done;
}
