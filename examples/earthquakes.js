// Earthquakes for each day and seismic network, from a feed whose events arrive out of order.
//   node examples/earthquakes.js quakes.jsonl
// Each line needs `time` (epoch milliseconds), `net`, `mag` and `type`, as in the USGS feed.
import { count, max, pipeline, tumbling } from 'millrace';
import { jsonl } from 'millrace/files';

const quakes = pipeline(import.meta.url, (flow, params) => ({
  daily: flow
    .from(jsonl(params.path))
    .eventTime((q) => q.time, { maxDelay: '7d' })
    .filter((q) => q.type === 'earthquake')
    .keyBy((q) => q.net)
    .window(tumbling('1d'))
    .aggregate({ n: count(), strongest: max((q) => q.mag) }),
}));

const [path] = process.argv.slice(2);
if (!path) {
  console.error('usage: node examples/earthquakes.js FILE');
  process.exit(2);
}

const job = await quakes.start({ path }, { threads: 4 });
for await (const { key, start, n, strongest } of job.outputs.daily) {
  const day = new Date(start).toISOString().slice(0, 10);
  console.log(`${day}  ${key.padEnd(3)} ${String(n).padStart(3)} quakes, strongest ${strongest}`);
}
