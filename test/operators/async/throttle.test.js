import { expect, test } from 'vitest';
import { naturals, range, readAll, simulated } from '../../runtime/fixtures/jobs.js';
import { randomInts, withService } from './fixtures/calls.js';

test('each record passes as soon as the limit allows, and no sooner, also across a rescale', async () => {
  for (const seed of range(8)) {
    const random = randomInts(seed);
    const [limit, perMs] = [1 + random(5), 100 * (1 + random(4))];
    const passed = [];
    const { job, service } = withService(
      (flow, service) => {
        const numbers = flow.input();
        return { numbers, results: numbers.throttle(limit, perMs).tap(() => passed.push(service.nowMs)) };
      },
      { seed, threads: seed % 4 },
    );

    const expected = [];
    for (const n of range(20)) {
      await service.run(job, { stepMs: 100, ms: random(4) === 0 ? 100 * random(4) : 0 });
      if (n === 10) {
        await service.run(job, { stepMs: 100, isOver: () => passed.length === n });
        await job.rescale((seed + 1) % 4);
      }
      await job.inputs.numbers.send(n);
      expected.push(Math.max(service.nowMs, (expected[n - limit] ?? -Infinity) + perMs));
    }
    await service.until(job, job.stop(), 100);
    expect(passed, `seed ${seed}`).toEqual(expected);
    expect(await readAll(job.outputs.results)).toEqual(range(20));
  }
});

test('what has passed is committed without waiting for what has not, and waiting is no stall', async () => {
  for (const seed of range(4)) {
    const job = simulated((flow) => ({ results: flow.from(range(6)).throttle(2, '1h') }), { seed });
    for (const pair of [
      [0, 1],
      [2, 3],
      [4, 5],
    ]) {
      expect(await job.drain('results'), `seed ${seed}`).toEqual(pair);
      if (pair[0] < 4) await job.advance('1h');
    }
    await job.done;
    expect(job.seen.warning).toEqual([]);
  }
});

test('a stop behind it takes no longer than one period', async () => {
  const { job, service } = withService((flow) => ({ results: flow.from(naturals).throttle(100, '1s') }));
  await service.run(job, { stepMs: 500, ms: 2500 });
  await service.until(job, job.stop(), 500);
  expect(service.nowMs).toBeLessThanOrEqual(3500);
});

test('while it is spent and nothing waits in it, the rest of the job goes on', async () => {
  const job = simulated((flow) => {
    const numbers = flow.from(range(300));
    return { all: numbers, alerts: numbers.filter((n) => n === 0).throttle(1, '1h') };
  });
  expect(await job.drain('all')).toEqual(range(300));
  await job.done;
});

test('a crash loses and repeats nothing, and committed records still count', async () => {
  const job = simulated((flow) => ({ results: flow.from(range(4)).throttle(2, '1m') }));
  expect(await job.drain('results')).toEqual([0, 1]);
  await job.crash('process');
  await job.advance('59s');
  expect(await job.drain('results')).toEqual([]);
  await job.advance('1s');
  expect(await job.drain('results')).toEqual([2, 3]);
});
