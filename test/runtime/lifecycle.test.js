import { count, tumbling } from 'millrace';
import { describe, expect, test } from 'vitest';
import {
  define,
  failsAt,
  failureOf,
  naturals,
  range,
  readAll,
  simulated,
  statsOf,
  TUNING,
} from './fixtures/jobs.js';

const windowed = (flow) => {
  const times = flow.input({ capacity: 8 });
  const rows = times.eventTime((t) => t).window(tumbling(10));
  return { times, rows: rows.aggregate({ n: count() }) };
};
const starts = async (job) => (await readAll(job.outputs.rows)).map(({ start }) => start);

describe('stop', () => {
  test.each([
    [undefined, [0, 10]],
    ['emit', [0, 10]],
    ['keep', [0]],
  ])('lets what was accepted run through, with windows: %s', async (windows, expected) => {
    const job = simulated(windowed);
    await job.inputs.times.sendAll([1, 2, 11]);
    await job.stop({ windows });
    expect(await starts(job)).toEqual(expected);
    await expect(job.inputs.times.send(12)).rejects.toMatchObject({ code: 'INPUT_CLOSED' });
  });

  test('keeps no window of an input that had ended before it', async () => {
    const job = simulated(windowed);
    await job.inputs.times.sendAll([1, 11]);
    await job.inputs.times.end();
    await job.stop({ windows: 'keep' });
    expect(await starts(job)).toEqual([0, 10]);
  });

  test('refuses the senders that are waiting for room, and counts exactly the others', async () => {
    const job = simulated(windowed);
    const sending = Promise.allSettled(range(20).map((t) => job.inputs.times.send(t)));
    await job.stop();
    const accepted = (await sending).filter(({ status }) => status === 'fulfilled').length;
    expect(await readAll(job.outputs.rows)).toEqual([{ start: 0, end: 10, n: accepted }]);
  });

  test('and flush wait for no reader', async () => {
    const job = simulated(windowed, { [TUNING]: { outputRecords: 2 } });
    await job.inputs.times.sendAll([0, 10, 20, 30]);
    await job.flush();
    await job.inputs.times.sendAll([40, 50]);
    await job.flush();
    await job.inputs.times.send(60);
    await job.stop();
    expect(await starts(job)).toEqual([0, 10, 20, 30, 40, 50, 60]);
  });

  test('cuts an endless source without a gap', async () => {
    const job = await define((flow) => ({ out: flow.from(naturals) })).start(undefined, { threads: 0 });
    await new Promise((resolve) => job.once('commit', resolve));
    await job[Symbol.asyncDispose]();
    expect(await readAll(job.outputs.out)).toEqual(range(job.stats().sources[0].records));
  });

  test('aborts the job at its timeout', async () => {
    const build = (flow) => ({ out: flow.from([1]).map(failsAt(1)) });
    const job = simulated(build, { restart: { maxRestarts: Infinity } });
    await new Promise((resolve) => job.once('restart', resolve));
    await expect(job.stop({ timeout: '5s' })).rejects.toMatchObject({ code: 'TIMEOUT' });
  });

  test('rejects if the job has failed already, as what was accepted has not run through', async () => {
    const job = simulated((flow) => ({ out: flow.from([1]).map(failsAt(1)) }));
    const error = await failureOf(job.done);
    await expect(job.stop()).rejects.toBe(error);
    await expect(job[Symbol.asyncDispose]()).resolves.toBeUndefined();
  });
});

describe('abort', () => {
  test('ends the job at once, and done, outputs and inputs reject with the reason', async () => {
    const job = simulated(windowed);
    await job.inputs.times.send(1);
    await job.abort('why');
    for (const waiting of [job.done, starts(job), job.inputs.times.send(2), job.flush()]) {
      await expect(waiting).rejects.toMatchObject({ code: 'ABORTED', cause: 'why' });
    }
    await job.stop();
    expect(job.seen.warning).toEqual([]);
  });

  test.each(['before', 'during', 'after'])('follows a signal that fires %s the start', async (when) => {
    const controller = new AbortController();
    const abortIf = (moment) => moment === when && controller.abort('why');
    abortIf('before');
    const starting = define(windowed).start(undefined, { threads: 0, signal: controller.signal });
    abortIf('during');
    const ending = starting.then((job) => {
      abortIf('after');
      return job.done;
    });
    await expect(ending).rejects.toMatchObject({ code: 'ABORTED', cause: 'why' });
  });
});

test('stats() counts each record once, even if a restart replays it', async () => {
  const job = simulated((flow) => {
    const numbers = flow.input();
    const out = numbers
      .filter((n) => n % 2 === 0)
      .map(failsAt(4), { onError: 'skip', mailbox: { capacity: 3 } });
    return { numbers, out };
  });
  await job.inputs.numbers.sendAll(range(10));
  await job.flush();
  await job.inputs.numbers.sendAll(range(20).slice(10));
  await job.crash({ operator: 'filter' });
  await job.flush();
  expect(job.stats().sources).toEqual([
    { name: 'numbers', records: 20, bytesRead: 0, bytesTotal: undefined },
  ]);
  expect(statsOf(job, 'filter')).toMatchObject({ recordsIn: 20, recordsOut: 10, restarts: 1 });
  expect(statsOf(job, 'map')).toMatchObject({ recordsIn: 10, recordsOut: 9, skipped: 1, restarts: 0 });
  expect(statsOf(job, 'map').mailbox).toEqual({ size: 0, capacity: 6 });
});

test('a quiet job makes no commits', async () => {
  const job = simulated(windowed);
  await job.inputs.times.send(1, { until: 'committed' });
  await job.advance('1d');
  expect(job.seen).toMatchObject({ commit: [{ epoch: 1 }], warning: [] });
});
