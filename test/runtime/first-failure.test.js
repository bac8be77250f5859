import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { aggregator, count, pipeline, source, tumbling } from 'millrace';
import { jsonl } from 'millrace/files';
import { simulate } from 'millrace/testing';
import { expect, onTestFinished, test } from 'vitest';

const upTo = (n) => Array.from({ length: n }, (_, i) => i);
const throwsAt =
  (...bad) =>
  (n) => {
    if (bad.includes(n)) throw new Error(`at ${n}`);
    return n;
  };

/** Calls `check` with the same pipeline under many schedules and thread counts. */
async function underEverySchedule(builder, check, options = {}) {
  const defined = pipeline(import.meta.url, builder);
  for (const seed of upTo(24))
    await check(simulate(defined, undefined, { seed, threads: seed % 4, ...options }));
}

test('a record that fails beyond the end of a take does not fail the job', () =>
  underEverySchedule(
    (flow) => ({
      out: flow
        .from(upTo(100))
        .map(throwsAt(20, 21, 60), { mailbox: { capacity: 1 } })
        .take(20),
    }),
    async (job) => {
      expect(await job.drain('out')).toEqual(upTo(20));
      await job.done;
      expect(job.stats().restarts).toBe(0);
    },
  ));

test('a record that fails before the end of a take does fail the job', () =>
  underEverySchedule(
    (flow) => ({ out: flow.from(upTo(100)).map(throwsAt(19)).take(20) }),
    (job) => expect(job.done).rejects.toMatchObject({ record: 19 }),
  ));

test('a take ends before a failure on the other side of a keyBy', () =>
  underEverySchedule(
    (flow) => ({
      out: flow
        .from(upTo(100))
        .keyBy((n) => n % 5)
        .scan(
          () => 0,
          (_, n) => throwsAt(30, 31, 32)(n),
        )
        .take(30),
    }),
    async (job) => expect((await job.drain('out')).map(({ value }) => value)).toEqual(upTo(30)),
  ));

test('the first lines of a file can be taken although a later one is malformed', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'millrace-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const path = join(folder, 'dirty.jsonl');
  writeFileSync(path, [...upTo(40), '{oops', ...upTo(40)].join('\n'));
  await underEverySchedule(
    (flow) => ({ out: flow.from(jsonl(path)).take(40) }),
    async (job) => expect(await job.drain('out')).toEqual(upTo(40)),
  );
});

test('a take ends a flatMap that would never end', () =>
  underEverySchedule(
    (flow) => ({
      out: flow
        .from([1])
        .flatMap(function* () {
          for (let n = 0; ; n++) yield n;
        })
        .take(3),
    }),
    async (job) => expect(await job.drain('out')).toEqual([0, 1, 2]),
  ));

test('a take of nothing ends a job whose input stays quiet', async () => {
  const nothing = pipeline(import.meta.url, (flow) => {
    const input = flow.input();
    return { input, out: input.take(0) };
  });
  await expect(simulate(nothing).done).resolves.toBeUndefined();
});

test('the job reports the first record that fails, whichever operator finds its own first', () =>
  underEverySchedule(
    (flow) => ({
      out: flow
        .from(upTo(100))
        .map(throwsAt(58))
        .keyBy((n) => n)
        .scan(
          () => 0,
          (_, n) => throwsAt(55, 56, 57)(n),
          { name: 'second' },
        ),
    }),
    (job) => expect(job.done).rejects.toMatchObject({ operator: 'second', record: 55 }),
    { onError: 'fail' },
  ));

const noResult = aggregator({
  init: () => 0,
  add: (n) => n + 1,
  result() {
    throw new Error('no result');
  },
});

test('rows whose result throws become dead letters in key order', () =>
  underEverySchedule(
    (flow) => {
      const keyed = flow
        .from(upTo(8))
        .eventTime((n) => n)
        .keyBy((n) => n);
      return { rows: keyed.window(tumbling(100)).aggregate({ noResult }), dead: flow.deadLetters };
    },
    async (job) => {
      const events = [];
      job.on('dead-letter', ({ record }) => events.push(record.key));
      expect((await job.drain('dead')).map(({ record }) => record.key)).toEqual(upTo(8));
      expect(events).toEqual(upTo(8));
    },
    { onError: 'skip' },
  ));

test('a table whose result throws fails with the key, and never keeps an outdated row', () =>
  underEverySchedule(
    (flow) => ({
      rows: flow
        .from([1])
        .keyBy(() => 'a')
        .aggregate({ noResult }),
    }),
    (job) => expect(job.done).rejects.toMatchObject({ record: { key: 'a' } }),
    { onError: 'skip' },
  ));

test.each(['filter', 'map', 'tap'])('%s refuses a callback that returns a promise', async (method) => {
  const promising = pipeline(import.meta.url, (flow) => ({
    out: flow.from([1])[method](() => Promise.reject(new Error('unseen'))),
  }));
  await expect(simulate(promising).done).rejects.toThrow(/returned a promise/);
});

test('what is skipped after the dead letters is not lost in silence', async () => {
  const looping = pipeline(import.meta.url, (flow) => ({
    out: flow.from([1, 2]).merge(flow.deadLetters).map(throwsAt(2), { onError: 'skip' }),
  }));
  const job = simulate(looping);
  const codes = [];
  job.on('warning', ({ code }) => codes.push(code));
  expect(await job.drain('out')).toEqual([1]);
  expect(codes).toEqual(['SKIPPED']);
});

test('a quiet source that loses its connection now and then does not use up the budget', async () => {
  let disconnect;
  const quiet = source({
    partitions: [0],
    read: () => ({
      [Symbol.asyncIterator]: () => ({
        next: () =>
          new Promise((_, reject) => {
            disconnect = reject;
          }),
      }),
    }),
  });
  const job = simulate(pipeline(import.meta.url, (flow) => ({ out: flow.from(quiet) })));
  for (const _ of upTo(6)) {
    await job.advance('1h');
    disconnect(new Error('connection reset'));
  }
  await job.advance(0);
  expect(job.stats().restarts).toBe(6);
  await job.stop();
});

test('params are taken as they were at the call, and the rows of a view are read-only', async () => {
  const keyed = pipeline(import.meta.url, (flow, params) => ({
    rows: flow
      .from([1])
      .keyBy(() => params.key)
      .aggregate({ n: count() }),
  }));
  const params = { key: 'before' };
  const job = simulate(keyed, params);
  params.key = 'after';
  await job.done;
  const [row] = await job.views.rows.rows();
  expect(row).toEqual({ key: 'before', n: 1 });
  expect(Object.isFrozen(row)).toBe(true);
});
