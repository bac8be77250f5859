import { count, tumbling } from 'millrace';
import { expect, test } from 'vitest';
import { failsOnce, range, simulated, statsOf } from '../../runtime/fixtures/jobs.js';
import { cut, own } from './rig.js';

const messages = (job) => job.seen.warning.map(({ code, message }) => `${code}: ${message}`);

test.each([0, 1, 3])(
  'it gives the count and the least maxDelay that keeps all, on %i threads',
  async (threads) => {
    const times = range(200).map((n) => n * 3 + ((n * 7919) % 61));
    const run = async (maxDelay) => {
      const crash = failsOnce((time) => time === times[150]);
      const builder = (flow) => ({ rows: cut(flow.from(times).map(crash).eventTime(own, { maxDelay })) });
      const job = simulated(builder, { threads, seed: threads });
      await job.done;
      return job;
    };
    const job = await run(5);
    expect(job.seen.warning).toMatchObject([{ code: 'LATE', operator: 'window' }]);
    const [, late, needed] = /left out (\d+) late records\. A maxDelay of '(\d+)ms'/.exec(messages(job)[0]);
    expect(Number(late)).toBe(statsOf(job, 'window').late);
    expect(messages(await run(Number(needed)))).toEqual([]);
    expect(messages(await run(needed - 1))).toHaveLength(1);
  },
);

test('a job that goes on warns once, ten seconds after its first late record', async () => {
  const job = simulated((flow) => {
    const times = flow.input();
    return { times, rows: cut(times.eventTime(own)) };
  });
  await job.inputs.times.sendAll([3_600_000, 3_500_000]);
  await job.advance('9s');
  await job.inputs.times.send(1);
  await job.advance('1s');
  await job.inputs.times.send(2);
  await job.advance('1h');
  await job.stop();
  expect(messages(job)).toEqual([
    `LATE: operator "window" has left out 2 late records so far. A maxDelay of '60m' would have kept them`,
  ]);
});

test('each operator warns for itself, unless its late records are read, even in a job that is aborted', async () => {
  const job = simulated((flow) => {
    const times = flow.input();
    const timed = times.eventTime(own);
    const [read, unread] = [10, 20].map((size) => timed.window(tumbling(size), { name: `by ${size}` }));
    const keyed = timed.keyBy(own);
    const pairs = keyed.join(keyed, own, { within: 1 });
    const rows = read.aggregate({ n: count() }).merge(unread.aggregate({ n: count() }), pairs);
    return { times, rows, late: read.late() };
  });
  await job.inputs.times.sendAll([100, 1]);
  await job.flush();
  await job.abort();
  expect(job.seen.warning.map(({ operator }) => operator).sort()).toEqual(['by 20', 'join']);
});
