// Sends one record, waits for its result, and rests. The keys vary, so that both threads own some.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { pipeline } from 'millrace';

const KEYS = 16;
/** Lets every thread go back to sleep, so that waking it is part of the next delay. */
const REST_MS = 2;

const counting = pipeline(import.meta.url, (flow) => {
  const clicks = flow.input();
  const counts = clicks
    .keyBy((click) => click.user)
    .scan(
      () => 0,
      (count) => count + 1,
    );
  return { clicks, counts };
});

export async function measureDelays(records) {
  const job = await counting.start(undefined, { threads: 2 });
  const reader = job.outputs.counts[Symbol.asyncIterator]();
  const delays = [];
  for (let i = 0; i < records; i++) {
    const user = `user-${i % KEYS}`;
    const arrival = reader.next();
    await sleep(REST_MS);
    const sentAt = performance.now();
    await job.inputs.clicks.send({ user });
    const { value: row } = await arrival;
    delays.push(performance.now() - sentAt);
    assert.deepEqual(row, { key: user, value: Math.floor(i / KEYS) + 1 });
  }
  await job.stop();
  return delays;
}
