import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { jsonl } from 'millrace/files';
import { expect, onTestFinished, test } from 'vitest';
import { naturals, range, TUNING } from '../../runtime/fixtures/jobs.js';
import { withService } from './fixtures/calls.js';

/** The sizes that a real job has. */
const REAL = { [TUNING]: { maxBlockRecords: () => 16_000, maxEpochBlocks: () => 1024, batchRecords: 4096 } };

/** How many calls are under way after each of `steps` steps. */
async function occupancy(job, service, stepMs, steps) {
  const counts = [];
  for (const _ of range(steps)) {
    await service.run(job, { stepMs, ms: stepMs });
    counts.push(service.open.size);
  }
  return counts;
}

test.for([true, false])(
  'with one slow call in 50 the other slots stay busy (ordered: %s)',
  async (ordered) => {
    const { job, service } = withService((flow, service) => {
      const call = (n) => service.call(n, n % 50 === 0 ? 500 : 10);
      return { results: flow.from(naturals).mapAsync(call, { concurrency: 8, ordered }).live() };
    }, REAL);
    expect(new Set(await occupancy(job, service, 10, 200))).toEqual(new Set([8]));
    expect(job.seen.commit.length).toBeGreaterThan(1);
    await job.abort();
  },
);

test.for([
  ['all records', (numbers) => numbers],
  ['one record in 100', (numbers) => numbers.filter((n) => n % 100 === 99)],
])('calls of 5 s on %s fill every slot at once, and each round is committed', async ([, before]) => {
  const { job, service } = withService(
    (flow, service) => ({
      results: before(flow.from(naturals))
        .mapAsync((n) => service.call(n, 5000), { concurrency: 40 })
        .live(),
    }),
    REAL,
  );
  expect(new Set(await occupancy(job, service, 1000, 17))).toEqual(new Set([40]));
  expect(job.seen.commit.length).toBeGreaterThanOrEqual(3);
  await service.until(job, job.stop(), 1000);
  // What the function had already given needs one more round.
  expect(service.nowMs).toBeLessThanOrEqual(25_000);
  expect(job.seen.warning).toEqual([]);
});

test('records that are sent one at a time fill every slot', async () => {
  const { job, service } = withService((flow, service) => {
    const numbers = flow.input();
    return { numbers, results: numbers.mapAsync((n) => service.call(n, 5000), { concurrency: 50 }) };
  }, REAL);
  for (const n of range(60)) {
    await job.inputs.numbers.send(n);
    await job.advance(0);
  }
  expect(service.open.size).toBe(50);
  await service.until(job, job.stop(), 1000);
  expect(await job.drain('results')).toEqual(range(60));
});

test('two slow stages in a row are both kept busy', async () => {
  const { job, service } = withService((flow, service) => {
    const call = (n) => service.call(n, 1000);
    return { results: flow.from(naturals).mapAsync(call).mapAsync(call).live() };
  }, REAL);
  const counts = (await occupancy(job, service, 1000, 20)).slice(5);
  expect(counts.reduce((a, b) => a + b) / counts.length).toBeGreaterThan(15);
  await job.abort();
});

test('an endless source is read only a little ahead of the calls, even while one is stuck', async () => {
  let read = 0;
  const { job, service } = withService((flow, service) => {
    const numbers = flow.from(function* () {
      for (;;) yield read++;
    });
    return {
      results: numbers.mapAsync((n) => service.call(n, n === 400 ? Infinity : 10), { concurrency: 4 }).live(),
    };
  }, REAL);
  await service.run(job, { stepMs: 10, ms: 900 });
  expect(read - service.started.length).toBeLessThan(200);
  await service.run(job, { stepMs: 10, ms: 3000 });
  expect(service.open.size).toBe(1);
  expect(read).toBeLessThan(400 + 4 * 128 + 300);
  await job.abort();
});

test('a large file is read only a little ahead of slow calls, so results come and a stop ends soon', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'millrace-slow-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const path = join(folder, 'million.jsonl');
  writeFileSync(path, '{"n":1234567}\n'.repeat(1_000_000));
  const { job, service } = withService(
    (flow, service) => ({ results: flow.from(jsonl(path)).mapAsync((line) => service.call(line, 100)) }),
    REAL,
  );
  for (const _ of range(5)) {
    await service.run(job, { stepMs: 100, ms: 2000 });
    expect(await job.drain('results')).not.toEqual([]);
    expect(job.stats().sources[0].records - service.started.length).toBeLessThan(500);
    expect(job.stats().sources[0].bytesRead).toBeLessThan(50_000);
  }
  await service.until(job, job.stop(), 100);
  expect(service.nowMs).toBeLessThanOrEqual(15_000);
});

test('a source that does not feed the calls keeps its large blocks', async () => {
  const { job } = withService(
    (flow) => {
      const questions = flow.input();
      return { questions, answers: questions.mapAsync(String), others: flow.from(range(5000)) };
    },
    { [TUNING]: { ...REAL[TUNING], maxEpochBlocks: () => 4 } },
  );
  expect(await job.drain('others')).toHaveLength(5000);
  expect(job.stats().epoch).toBeLessThan(20);
  await job.abort();
});

test('a source whose records are all dropped does not make the blocks of another too large', async () => {
  const { job, service } = withService((flow, service) => {
    const numbers = flow.input();
    const none = flow.from(range(5000)).filter(() => false);
    return { numbers, results: numbers.merge(none).mapAsync((n) => service.call(n, 1000)) };
  }, REAL);
  await job.advance(0);
  await job.inputs.numbers.sendAll(range(100));
  await service.run(job, { stepMs: 500, ms: 1500 });
  expect(await job.drain('results')).toEqual(range(8));
  await job.abort();
});
