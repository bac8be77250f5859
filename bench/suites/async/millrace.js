import { setTimeout as sleep } from 'node:timers/promises';
import { pipeline } from 'millrace';
import { jsonl } from 'millrace/files';

const enriching = pipeline(import.meta.url, (flow, { path, callMs, concurrency }) => ({
  results: flow.from(jsonl(path)).mapAsync((event) => sleep(callMs, event), { concurrency }),
}));

/** Reads results for `forMs` after the first, and then stops the job. */
export async function run(params, forMs) {
  const startedAt = performance.now();
  const job = await enriching.start(params, { threads: 2 });
  const reader = job.outputs.results.batches()[Symbol.asyncIterator]();
  await reader.next();
  const firstAt = performance.now();
  let results = 0;
  while (performance.now() - firstAt < forMs) {
    const { done, value } = await reader.next();
    if (done) break;
    results += value.length;
  }
  const lastAt = performance.now();
  await job.stop();
  const stopMs = performance.now() - lastAt;
  return { firstMs: firstAt - startedAt, perSecond: (results / (lastAt - firstAt)) * 1000, stopMs };
}
