import { count } from 'millrace';
import { describe, expect, test } from 'vitest';
import { namesIn, newFolder } from './fixtures/folders.js';
import {
  collectHere,
  failsAt,
  failureOf,
  naturals,
  range,
  readAll,
  resultsOf,
  runWith,
  simulated,
  started,
  startHere,
  TUNING,
} from './fixtures/runs.js';

const echo = (flow) => {
  const input = flow.input();
  return { input, out: input.map((record) => record) };
};

/** One batch for each record. */
async function sendEach(job, records) {
  for (const record of records) await job.inputs.input.send(record, { until: 'committed' });
}

describe.each(['exactly-once', 'at-least-once'])("with delivery: '%s', an output", (delivery) => {
  const newOptions = () => ({ stateDir: newFolder(), delivery });

  test('that nobody read comes first in a later run, however many lie between', async () => {
    const options = newOptions();
    for (const record of ['a', 'b', 'c']) {
      const job = await started(echo, options);
      await sendEach(job, [record]);
      await job.stop();
    }
    expect(await runWith(echo, ['d'], options)).toEqual({ out: ['a', 'b', 'c', 'd'] });
    expect(await runWith(echo, [], options)).toEqual({ out: [] });
  });

  test('repeats from the batch that was in hand when the job died', async () => {
    const options = newOptions();
    const job = await started(echo, options);
    await sendEach(job, 'abcd');
    const batches = job.outputs.out.batches();
    for (const expected of 'abc') expect((await batches.next()).value).toEqual([expected]);
    await job.abort();
    expect(await runWith(echo, [], options)).toEqual({ out: ['c', 'd'] });
  });

  test('does not repeat what was read after the job had ended', async () => {
    const options = newOptions();
    const job = await started(echo, options);
    await sendEach(job, 'ab');
    await job.stop();
    expect(await readAll(job.outputs.out)).toEqual(['a', 'b']);
    expect(await runWith(echo, ['c'], options)).toEqual({ out: ['c'] });
  });

  test('whose loop is left ends the job, and goes on from that batch in the next run', async () => {
    const options = newOptions();
    const build = (flow) => ({ out: flow.from(naturals, { resume: 'skip' }) });
    let next = 0;
    for (const seed of range(4)) {
      const job = simulated(build, { ...options, seed, [TUNING]: { outputRecords: 50 } });
      let left = 3;
      for await (const batch of job.outputs.out.batches()) {
        expect(batch).toEqual(range(batch.length).map((i) => next + i));
        if (left-- === 0) break;
        next += batch.length;
      }
      await job.done;
    }
  });

  test.each(range(3))('loses nothing when the power is cut (seed %i)', async (seed) => {
    const build = (flow) => ({ out: flow.from(range(120)) });
    const tuning = { maxBlockRecords: () => 4, maxEpochBlocks: () => 3 };
    const job = simulated(build, { ...newOptions(), seed, [TUNING]: tuning });
    const seen = [];
    const marks = [10, 40, 41, 90];
    for await (const batch of job.outputs.out.batches()) {
      seen.push(...batch);
      if (batch.at(-1) >= marks[0] && marks.shift()) await job.crash('process');
    }
    expect([...new Set(seen)]).toEqual(range(120));
    if (delivery === 'exactly-once') expect(seen.length).toBeLessThanOrEqual(120 + 4 * 4);
  });
});

test('an output that is left keeps its records for the next run while another is still read', async () => {
  const stateDir = newFolder();
  const build = (flow) => {
    const { input, out } = echo(flow);
    return { input, out, counts: input.keyBy(() => 'all').aggregate({ n: count() }) };
  };
  const job = await started(build, { stateDir });
  await sendEach(job, 'a');
  for await (const _ of job.outputs.out) break;
  await sendEach(job, 'bc');
  await job.stop();
  expect(await runWith(build, [], { stateDir })).toEqual({
    out: ['a', 'b', 'c'],
    counts: [{ key: 'all', n: 3 }],
  });
});

test('leaving the loop keeps the records that an input had accepted', async () => {
  const stateDir = newFolder();
  const job = await started(echo, { stateDir });
  await sendEach(job, 'a');
  const reader = job.outputs.out.batches();
  await reader.next();
  const sending = job.inputs.input.send('b', { until: 'committed' });
  await reader.return();
  await Promise.all([sending, job.done]);
  expect(await runWith(echo, [], { stateDir })).toEqual({ out: ['a', 'b'] });
});

test('a reader of an ended job does not move the place of the job that has the stateDir now', async () => {
  const stateDir = newFolder();
  const old = await started(echo, { stateDir });
  await sendEach(old, 'a');
  await old.stop();
  expect(await runWith(echo, ['b'], { stateDir })).toEqual({ out: ['a', 'b'] });
  await readAll(old.outputs.out);
  expect(await runWith(echo, [], { stateDir })).toEqual({ out: [] });
});

test('records come back from the stateDir as they were', async () => {
  const stateDir = newFolder();
  const records = [
    {
      bytes: Buffer.from('hi'),
      at: new Date(5),
      map: new Map([[1n, undefined]]),
      odd: [Number.NaN, -0, '\ud800'],
    },
    JSON.parse('{"__proto__":1}'),
    undefined,
    null,
  ];
  const job = await startHere(echo, { stateDir });
  await job.inputs.input.sendAll(records);
  await job.stop();
  expect((await runWith(echo, [], { stateDir })).out).toStrictEqual(records);
});

test("a record that can't be saved fails the job, and the message names the output and the class", async () => {
  class Secret {}
  const build = (flow) => ({ out: flow.from([1]).map(() => ({ inner: new Secret() })) });
  const error = await failureOf(collectHere(build, { stateDir: newFolder() }));
  expect(error).toMatchObject({ code: 'NOT_CLONEABLE', message: expect.stringMatching(/out".*Secret/) });
});

test('more unread records than fit in memory come back in order', async () => {
  const options = { stateDir: newFolder(), [TUNING]: { spillRecords: 10, outputRecords: 20 } };
  const job = await started(echo, options);
  await job.inputs.input.sendAll(range(500));
  await job.stop();
  expect(await runWith(echo, [500], options)).toEqual({ out: range(501) });
});

test('the logs of what has been read are deleted', async () => {
  const stateDir = newFolder();
  const job = await started(echo, { stateDir, [TUNING]: { outputLogBytes: 1 } });
  for (const n of range(20)) {
    await sendEach(job, [n]);
    await job.drain('out');
  }
  await job.stop();
  expect(namesIn(stateDir, /^output.*log$/).length).toBeLessThanOrEqual(1);
});

test('a live output repeats nothing', async () => {
  const stateDir = newFolder();
  const build = (flow) => {
    const input = flow.input();
    return { input, out: input.live() };
  };
  for (const record of 'ab') {
    const job = await started(build, { stateDir });
    const reading = readAll(job.outputs.out.subscribe());
    await sendEach(job, [record]);
    await job.stop();
    expect(await reading).toEqual([record]);
  }
});

describe('collect', () => {
  const build = (bad) => (flow) => ({ out: flow.from(range(100)).map(failsAt(bad)) });
  const small = { [TUNING]: { maxBlockRecords: () => 10, maxEpochBlocks: () => 1 } };

  test('that fails has returned nothing, so the next one gives everything', async () => {
    const stateDir = newFolder();
    await failureOf(collectHere(build(90), { stateDir, onError: 'fail', ...small }));
    expect(await collectHere(build(-1), { stateDir })).toEqual({ out: range(100) });
    expect(await collectHere(build(-1), { stateDir })).toEqual({ out: [] });
  });

  test('and start can take turns on a stateDir, with a live output too', async () => {
    const stateDir = newFolder();
    const live = (length) => (flow) => ({ out: flow.from(range(length)).live() });
    expect(await collectHere(live(2), { stateDir })).toEqual({ out: [0, 1] });
    await (await startHere(live(3), { stateDir })).done;
    expect(await collectHere(live(4), { stateDir })).toEqual({ out: [3] });
  });

  test('gives what an earlier job left unread', async () => {
    const stateDir = newFolder();
    await simulated(build(-1), { stateDir }).done;
    expect(await collectHere(build(-1), { stateDir })).toEqual({ out: range(100) });
    expect(await resultsOf(simulated(build(-1), { stateDir }))).toEqual({ out: [] });
  });
});
