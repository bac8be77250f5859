// Running totals that survive kill -9. Each line of the input is an order such as {"customer":"ada","amount":30}.
//   node examples/durable-totals.js orders.jsonl totals.csv state
// Kill it whenever you like, or append to the input, and run it again: each order is counted once.
// With no arguments it shows that on files of its own.
import { appendFileSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { inWorker, pipeline } from 'millrace';
import { jsonl, toCsv } from 'millrace/files';

const totals = pipeline(import.meta.url, (flow, { input, output }) => {
  flow
    .from(jsonl(input))
    .keyBy((order) => order.customer)
    .scan(
      () => 0,
      (total, order) => total + order.amount,
      { name: 'totals' },
    )
    .map(({ key, value }) => ({ customer: key, total: value }))
    .to(toCsv(output));
});

async function run(input, output, stateDir) {
  const job = await totals.start({ input, output }, { stateDir });
  await job.done;
  console.log(`${job.stats().sources[0].records} orders so far`);
}

async function demonstrate() {
  const folder = mkdtempSync(join(tmpdir(), 'totals-'));
  const [input, output, stateDir] = ['orders.jsonl', 'totals.csv', 'state'].map((name) => join(folder, name));
  for (const amount of [30, 12]) {
    appendFileSync(input, `${JSON.stringify({ customer: 'ada', amount })}\n`);
    await run(input, output, stateDir);
  }
  process.stdout.write(readFileSync(output));
  rmSync(folder, { recursive: true });
}

if (!inWorker) await (process.argv.length > 2 ? run(...process.argv.slice(2)) : demonstrate());
