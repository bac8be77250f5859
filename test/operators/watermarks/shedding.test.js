import { expect, test } from 'vitest';
import { define, range, readAll, simulated, statsOf } from '../../runtime/fixtures/jobs.js';
import { freshFolder } from './rig.js';

const shedding = (overflow) => (flow) => {
  const readings = flow.input({ capacity: 4, overflow });
  return { readings, kept: readings.map((n) => n) };
};

test.each([
  ['drop-newest', [0, 1, 2, 3]],
  ['drop-oldest', [6, 7, 8, 9]],
])('with %s, each record is either processed or counted, through restarts', async (overflow, first) => {
  const job = simulated(shedding(overflow));
  const burst = () => range(10).map((n) => job.inputs.readings.trySend(n));
  await job.advance(0);
  expect(burst()).not.toContain(false);
  expect(await job.drain('kept')).toEqual(first);
  burst();
  await job.crash({ thread: 1 });
  await job.inputs.readings.sendAll(range(5000));
  await job.stop();
  const kept = await readAll(job.outputs.kept);
  expect(statsOf(job, 'readings').dropped).toBe(5020 - first.length - kept.length);
  expect(job.seen.warning).toMatchObject([{ code: 'DROPPED', operator: 'readings' }]);
});

test('the count of drops goes on in the next run of a stateDir, which warns again', async () => {
  const stateDir = freshFolder();
  for (const total of [6, 12, 18]) {
    const job = await define(shedding('drop-newest')).start(undefined, { threads: 0, stateDir });
    const warnings = [];
    job.on('warning', ({ code }) => warnings.push(code));
    for (const n of range(10)) job.inputs.readings.trySend(n);
    await job.stop();
    expect(statsOf(job, 'readings').dropped).toBe(total);
    expect(warnings).toEqual(['DROPPED']);
  }
});
