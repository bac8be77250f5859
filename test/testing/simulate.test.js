import { pipeline } from 'millrace';
import { simulate } from 'millrace/testing';
import { expect, test } from 'vitest';

const totals = pipeline(import.meta.url, (flow, options) => {
  const numbers = flow.input(options);
  const running = numbers.keyBy(() => 'all').scan(Number, (total, n) => total + n, options);
  return { numbers, totals: running.map(({ value }) => value) };
});

test('drain takes what an output has by now, by its name or its handle', async () => {
  const job = simulate(totals);
  await job.inputs.numbers.sendAll([1, 2]);
  expect(await job.drain('totals')).toEqual([1, 3]);
  expect(await job.drain(job.outputs.totals)).toEqual([]);
});

test.each([
  [0, {}],
  [3, {}],
  [2, { onError: 'fail' }],
  [2, { restart: { maxRestarts: 0 } }],
])(
  'a crash of the process on %i threads with %o loses only what was not committed',
  async (threads, options) => {
    const job = simulate(totals, undefined, { threads, ...options });
    const emitted = [];
    for (let round = 0; round < 5; round++) {
      await job.inputs.numbers.send(1, { until: 'committed' });
      const unacknowledged = job.inputs.numbers.send(100, { until: 'committed' });
      await Promise.all([job.crash('process'), expect(unacknowledged).rejects.toThrow('died')]);
      emitted.push(...(await job.drain('totals')));
    }
    expect(emitted).toEqual([1, 2, 3, 4, 5]);
  },
);

test('a crash of any thread returns, even of one that runs no actor', async () => {
  const job = simulate(totals, { parallelism: 1 }, { threads: 4 });
  for (const thread of [1, 2, 3, 4]) {
    await job.inputs.numbers.send(1, { until: 'committed' });
    await job.crash({ thread });
  }
  expect(await job.drain('totals')).toEqual([1, 2, 3, 4]);
});

test.each([0, 1, 2, 3, 4, 5])('crashes that overlap lose nothing (seed %i)', async (seed) => {
  const job = simulate(totals, undefined, { seed, threads: 3, restart: { maxRestarts: 9 } });
  await job.inputs.numbers.sendAll([1, 2, 3]);
  job.once('restart', () => job.crash({ thread: 3 }));
  await Promise.all([job.crash({ thread: 1 }), job.crash({ thread: 2 }), job.crash({ operator: 'scan' })]);
  expect(await job.drain('totals')).toEqual([1, 3, 6]);
});

test('unknown targets, outputs and options are refused', async () => {
  const job = simulate(totals);
  await expect(job.crash({ operator: 'nope' })).rejects.toThrow("got 'nope'");
  await expect(job.crash({ thread: 3 })).rejects.toThrow('from 1 to 2');
  await expect(job.drain('nope')).rejects.toThrow("must be 'totals'");
  await expect(job.advance('soon')).rejects.toMatchObject({ code: 'INVALID_OPTION' });
  expect(() => simulate(totals, undefined, { sead: 1 })).toThrow('unknown option "sead"');
});
