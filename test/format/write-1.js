// How `format-1` was made: cd into an empty folder, and run this file. It is never made again.
import { appendFileSync, writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { events, FIRST_RUN, program } from './program-1.js';

writeFileSync('amounts.csv.gz', gzipSync('amount\n5\n7\n'));
const tuning = { compaction: { slackBytes: 1500, pageEntries: 4 } };
const params = { folder: '.', upTo: FIRST_RUN, printed: [] };
const job = await program.start(params, {
  stateDir: 'state',
  threads: 3,
  [Symbol.for('millrace.tuning')]: tuning,
});
const wallets = job.outputs.wallets.batches();

// Several commits, and a rescale, leave logs that overlap and are partly swept.
for (const [from, to] of [
  [0, 40],
  [40, 110],
  [110, 130],
  [130, FIRST_RUN],
]) {
  if (from === 130) await job.rescale(2);
  const part = events.slice(from, to);
  appendFileSync('events.jsonl', part.map((event) => `${JSON.stringify(event)}\n`).join(''));
  while (job.stats().sources[0].records < to) await new Promise((resolve) => job.once('commit', resolve));
  await job.inputs.pushed.sendAll(part);
  await job.flush();
}
await job.stop();

// The last batch that is taken here is not finished.
let finished = 0;
for (let inHand = 0; finished < 40; inHand = (await wallets.next()).value.length) finished += inHand;
console.log({ finished, printed: params.printed.length });
