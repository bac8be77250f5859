// Two sources read the same file, and each event is paired with those of its key within 20 ms.
import { pipeline } from 'millrace';
import { jsonl } from 'millrace/files';

const joining = pipeline(import.meta.url, (flow, path) => {
  const side = () =>
    flow
      .from(jsonl(path))
      .eventTime((event) => event.time, { maxDelay: '1s' })
      .keyBy((event) => event.key);
  return { isItself: side().join(side(), (left, right) => left.id === right.id, { within: 20 }) };
});

export async function run(path) {
  const job = await joining.start(path, { threads: 2 });
  let [pairs, ofItself] = [0, 0];
  for await (const batch of job.outputs.isItself.batches()) {
    pairs += batch.length;
    for (const isItself of batch) if (isItself) ofItself++;
  }
  return { pairs, ofItself, records: job.stats().sources.reduce((total, { records }) => total + records, 0) };
}
