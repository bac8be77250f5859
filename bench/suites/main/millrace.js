// millrace with its defaults, so recovery is on: rows are released only when their epoch has committed.
import { count, pipeline, sum, tumbling } from 'millrace';
import { jsonl } from 'millrace/files';
import { isKept, MAX_DELAY_MS, WINDOW_MS } from './rules.js';

export const totalsOf = (flow, path) =>
  flow
    .from(jsonl(path))
    .eventTime((event) => event.time, { maxDelay: MAX_DELAY_MS })
    .filter(isKept)
    .keyBy((event) => event.key)
    .window(tumbling(WINDOW_MS))
    .aggregate({ n: count(), total: sum((event) => event.amount) });

const mainJob = pipeline(import.meta.url, (flow, { path }) => ({ totals: totalsOf(flow, path) }));

export async function run(path, consume, threads, stateDir) {
  const job = await mainJob.start({ path }, { threads, stateDir });
  for await (const rows of job.outputs.totals.batches()) consume(rows);
  await job.done;
}
