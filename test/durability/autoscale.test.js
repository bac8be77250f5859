import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { threadsWanted } from '../../src/runtime/autoscaler.js';
import { laborious } from './fixtures/pipelines.js';
import { failureOf, range, started } from './fixtures/runs.js';

const RANGE = { min: 1, max: 8 };
/** There are four samples a second. */
const seconds = (length, busyThreads, isBacklogged) =>
  range(4 * length).map(() => ({ busyThreads, isBacklogged }));

describe('the policy', () => {
  test.each([
    ['doubles after two seconds of busy threads and waiting sources', seconds(2, 2, true), 2, 4],
    ['stops at max', seconds(2, 6, true), 6, 8],
    ['waits for enough samples', seconds(1.75, 2, true), 2, 2],
    ['does not grow for a short burst', [...seconds(5, 1, false), ...seconds(0.5, 2, true)], 2, 2],
    ['does not grow while the sources do not wait', seconds(20, 2, false), 2, 2],
    ['does not grow when the threads are not what the sources wait for', seconds(20, 0.9, true), 2, 2],
    ['shrinks after fifteen quiet seconds, to threads that are half busy', seconds(15, 1.4, false), 8, 3],
    ['stops at min', seconds(15, 0, false), 8, 1],
    ['does not shrink sooner', seconds(14.75, 0, false), 8, 8],
    ['does not shrink when work has just come', [...seconds(30, 0, false), ...seconds(2, 4, false)], 4, 4],
    ['changes nothing with no samples', [], 3, 3],
  ])('%s', (_, samples, threads, expected) => {
    expect(threadsWanted(samples, threads, RANGE)).toBe(expected);
  });

  test('comes to rest within its range under any steady load', () => {
    const bound = fc.integer({ min: 1, max: 16 });
    fc.assert(
      fc.property(bound, bound, bound, fc.double({ min: 0, max: 40, noNaN: true }), (a, b, c, load) => {
        const [min, start, max] = [a, b, c].sort((x, y) => x - y);
        const step = (threads) =>
          threadsWanted(seconds(15, Math.min(load, threads), load > threads), threads, { min, max });
        const settled = range(6).reduce(step, start);
        expect(step(settled)).toBe(settled);
        expect(settled).toBeGreaterThanOrEqual(Math.min(max, Math.max(min, load)));
        expect(settled).toBeLessThanOrEqual(max);
      }),
    );
  });
});

const echo = (flow) => {
  const input = flow.input();
  return { input, out: input.map((n) => n) };
};

test('a job starts on min, grows when it has more work than it can do, and loses nothing', async () => {
  const job = await laborious.start(undefined, { threads: { min: 1, max: 2 } });
  onTestFinished(() => job.abort());
  expect(job.stats().threads).toBe(1);
  let [sent, hasGrown] = [0, false];
  job.once('rescale', () => {
    hasGrown = true;
  });
  while (!hasGrown) await job.inputs.input.send(sent++);
  await job.stop();
  expect(job.stats().threads).toBe(2);
  expect((await job.views.counts.rows()).reduce((total, { n }) => total + n, 0)).toBe(sent);
});

test('a quiet job shrinks to min', async () => {
  const job = await started(echo, { threads: { min: 2, max: 4 } });
  await job.rescale(4);
  await job.advance('10s');
  expect(job.stats().threads).toBe(4);
  await job.advance('10s');
  expect(job.stats().threads).toBe(2);
  await job.inputs.input.send(1);
  expect(await job.drain('out')).toEqual([1]);
});

test.each([{ min: 0 }, { min: 3, max: 2 }, { max: 1.5 }, { most: 2 }])(
  'the range %j is refused',
  async (threads) => {
    const error = await failureOf(laborious.start(undefined, { threads }));
    expect(error).toMatchObject({ code: 'INVALID_OPTION', message: expect.stringContaining('threads') });
  },
);
