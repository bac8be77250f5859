import { pipeline } from 'millrace';
import { simulate } from 'millrace/testing';
import { expect, test } from 'vitest';
import { forSeeds, shuffledRecords, trial } from './trial.js';

const define = (build) => pipeline(import.meta.url, build);
const firstOfEach = (records, idOf) =>
  records.filter((record, i) => records.findIndex((other) => idOf(other) === idOf(record)) === i);

test('distinct, batch and sample equal plain loops', () =>
  forSeeds(30, async (seed, random) => {
    const records = shuffledRecords(random, 9);
    const result = await trial(seed, (flow) => {
      const stream = flow.from(records).eventTime(({ time }) => time);
      const keyed = stream.keyBy(({ key }) => key);
      return {
        keys: keyed.distinct(),
        values: keyed.distinct(({ n }) => n % 3),
        batches: stream.batch(4),
        sampled: stream.sample(2, 20),
      };
    });
    expect(result.keys).toEqual(firstOfEach(records, ({ key }) => key));
    expect(result.values).toEqual(firstOfEach(records, ({ key, n }) => `${key} ${n % 3}`));
    expect(result.batches).toEqual(
      records.filter(({ n }) => n % 4 === 0).map(({ n }) => records.slice(n, n + 4)),
    );
    const periodOf = ({ time }) => Math.floor(time / 20);
    const onTime = records.filter((record) =>
      records.slice(0, record.n).every((before) => periodOf(before) <= periodOf(record)),
    );
    const isEarly = (record) =>
      onTime.filter((other) => periodOf(other) === periodOf(record)).indexOf(record) < 2;
    expect(result.sampled).toEqual(onTime.filter(isEarly));
  }));

test('distinct with a ttl lets a key through again after that much silence', async () => {
  const { out } = await define((flow) => ({
    out: flow
      .from([0, 9, 18, 28, 29])
      .eventTime((time) => time)
      .keyBy(() => 'a')
      .distinct({ ttl: 10 }),
  })).collect(undefined, { threads: 0 });
  expect(out).toEqual([0, 28]);
});

test('a batch that is not full leaves maxWait after its first record, through a crash', async () => {
  const job = simulate(
    define((flow) => {
      const numbers = flow.input();
      return { numbers, out: numbers.batch(3, { maxWait: '10s' }) };
    }),
  );
  for (const n of [1, 2, 3, 4, 5]) {
    await job.inputs.numbers.send(n);
    await job.advance('3s');
  }
  await job.crash({ thread: 1 });
  expect(await job.drain('out')).toEqual([[1, 2, 3]]);
  await job.advance('4s');
  expect(await job.drain('out')).toEqual([[4, 5]]);
  await job.stop();
});

test('a bounded broadcast is loaded before any other record runs', () =>
  forSeeds(16, async (seed) => {
    const numbers = Array.from({ length: 50 }, (_, n) => n);
    const { out } = await trial(seed, (flow) => {
      const stream = flow.from(numbers);
      const rules = flow.from(numbers.slice(0, 41).map((limit) => ({ limit }))).broadcast({ limit: -1 });
      return { out: stream.filter((n) => n > rules.value.limit) };
    });
    expect(out).toEqual(numbers.slice(41));
  }));

test('a broadcast has its initial value, then the newest on every thread, also after a rescale', async () => {
  const job = simulate(
    define((flow) => {
      const [updates, numbers] = [flow.input(), flow.input()];
      const factor = updates.broadcast(1);
      return { updates, numbers, out: numbers.map((n) => n * factor.value) };
    }),
    undefined,
    { threads: 3 },
  );
  const probe = async () => {
    for (let n = 0; n < 6; n++) await job.inputs.numbers.send(1, { until: 'committed' });
    return new Set(await job.drain('out'));
  };
  expect(await probe()).toEqual(new Set([1]));
  await job.inputs.updates.sendAll([5, 7]);
  await job.flush();
  expect(await probe()).toEqual(new Set([7]));
  await job.rescale(4);
  expect(await probe()).toEqual(new Set([7]));
  await job.stop();
});

test('a broadcast that never ends does not keep a job running whose output has had enough', async () => {
  const job = simulate(
    define((flow) => {
      const updates = flow.input();
      const offset = updates.broadcast(10);
      return {
        updates,
        out: flow
          .from([1, 2, 3])
          .map((n) => n + offset.value)
          .take(2),
      };
    }),
  );
  await job.done;
  expect(await job.drain('out')).toEqual([11, 12]);
});

test('a broadcast value that is read where it would never change is an error', () => {
  const frozen = define((flow) => ({ out: flow.from([1]).take(flow.from([2]).broadcast(0).value) }));
  expect(() => frozen.plan()).toThrow(/only in the callbacks of operators/);
});

test('sample counts a record that is out of order in its own period', async () => {
  const sampling = define((flow) => ({
    out: flow
      .from([20, 0, 10, 5, 30])
      .eventTime((time) => time, { maxDelay: 100 })
      .sample(1, 10),
  }));
  expect((await sampling.collect(undefined, { threads: 0 })).out).toEqual([20, 0, 10, 30]);
});
