import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { count, sum, tumbling } from 'millrace';
import { expect, onTestFinished, test } from 'vitest';
import {
  define,
  failureOf,
  naturals,
  range,
  readAll,
  simulated,
  statsOf,
} from '../../runtime/fixtures/jobs.js';
import { randomInts, withService } from './fixtures/calls.js';

const byJson = (a, b) => (JSON.stringify(a) < JSON.stringify(b) ? -1 : 1);

/** Sums by window and key, of the records that are not late and whose calls do not fail. */
function windowSums(events, fails) {
  const rows = new Map();
  let largest = -Infinity;
  for (const { id, time } of events) {
    const start = Math.floor(time / 10) * 10;
    for (const copy of range(id % 3)) {
      if (start + 10 <= largest - 3 || fails(id)) continue;
      const row = rows.get(`${start} ${copy}`) ?? { key: copy, start, end: start + 10, n: 0, ids: 0 };
      rows.set(`${start} ${copy}`, { ...row, n: row.n + 1, ids: row.ids + id });
    }
    largest = Math.max(largest, time);
  }
  return [...rows.values()].sort((a, b) => a.start - b.start || a.key - b.key);
}

test.for([true, false])(
  'with ordered: %s, results, windows and dead letters match the model',
  async (ordered) => {
    for (const seed of range(8)) {
      const random = randomInts(seed);
      const events = range(50).map((id) => ({ id, time: id * 2 + random(14) }));
      const fails = (id) => id % 7 === 5;
      const concurrency = 1 + random(9);
      const stateDir = seed % 10 === 7 ? mkdtempSync(join(tmpdir(), 'millrace-async-')) : undefined;
      if (stateDir) onTestFinished(() => rmSync(stateDir, { recursive: true }));
      const mailbox = { capacity: 1 + random(3) };
      const { job, service } = withService(
        (flow, service) => {
          const call = async (event, { signal }) => {
            await service.call(event, 50 * (event.id % 11 === 4 ? 6 : random(2)), signal);
            if (fails(event.id)) throw new Error('refused');
            return event;
          };
          const results = flow
            .from(events)
            .eventTime((event) => event.time, { maxDelay: 3 })
            .flatMap(({ id }) => range(id % 3).map((copy) => ({ id, copy })))
            .mapAsync(call, { concurrency, ordered, mailbox, onError: 'skip' });
          const sums = results
            .keyBy(({ copy }) => copy, { mailbox })
            .window(tumbling(10))
            .aggregate({ n: count(), ids: sum(({ id }) => id) });
          return {
            results,
            sums,
            failed: flow.deadLetters.map(({ record, position }) => [record.id, position.offset]),
          };
        },
        { seed, threads: seed % 4, stateDir, store: stateDir ? 'disk' : 'heap' },
      );
      const outputs = Promise.all(['results', 'sums', 'failed'].map((name) => readAll(job.outputs[name])));
      await service.run(job, { stepMs: 50, ms: 50 * random(6) });
      if (seed % 3 === 0) await job.crash({ operator: 'mapAsync' });
      else if (seed % 3 === 1 && seed % 4 > 0) await job.crash({ thread: 1 });
      else await service.until(job, job.rescale((seed + 1) % 4), 50);
      const [results, sums, failed] = await service.until(job, outputs, 50);

      const all = events.flatMap(({ id }) => range(id % 3).map((copy) => ({ id, copy })));
      const inOrder = (records) => (ordered ? records : records.toSorted(byJson));
      const hint = `seed ${seed}`;
      expect(inOrder(results), hint).toEqual(inOrder(all.filter(({ id }) => !fails(id))));
      expect(inOrder(failed), hint).toEqual(
        inOrder(all.filter(({ id }) => fails(id)).map(({ id }) => [id, id])),
      );
      expect(sums, hint).toEqual(windowSums(events, fails));
      expect(service.mostAtOnce, hint).toBeLessThanOrEqual(concurrency);
      expect(statsOf(job, 'mapAsync'), hint).toMatchObject({
        recordsIn: all.length,
        recordsOut: results.length,
      });
    }
  },
);

test('with ordered: false, quick records overtake a slow one from other blocks, but not a barrier', async () => {
  const { job, service } = withService(
    (flow, service) => {
      const numbers = flow.input();
      const call = (n) => service.call(n, n === 0 ? 1000 : 10);
      return { numbers, results: numbers.mapAsync(call, { ordered: false }) };
    },
    { [Symbol.for('millrace.tuning')]: { maxBlockRecords: () => 1, maxEpochBlocks: () => 1024 } },
  );
  await job.inputs.numbers.sendAll(range(4));
  await service.run(job, { stepMs: 100, ms: 200 });
  await job.inputs.numbers.sendAll([4, 5]);
  await service.run(job, { stepMs: 100, ms: 1200 });
  expect(service.started.map(({ atMs }) => atMs)).toEqual([0, 0, 0, 0, 200, 200]);
  expect(await job.drain('results')).toEqual([1, 2, 3, 0, 4, 5]);
});

test('with ordered: false, records stay in their partition for a later eventTime', async () => {
  for (const seed of range(4)) {
    const { job, service } = withService(
      (flow, service) => ({
        rows: flow
          .from(range(12))
          .merge(flow.from(range(12).map((n) => n + 1000)))
          .mapAsync((n) => service.call(n, n % 4 === 0 ? 100 : 0), { ordered: false })
          .eventTime((n) => n, { maxDelay: 20 })
          .window(tumbling(100))
          .aggregate({ n: count() }),
      }),
      { seed },
    );
    const rows = await service.until(job, readAll(job.outputs.rows), 50);
    expect(rows.map(({ n }) => n)).toEqual([12, 12]);
  }
});

test('a failure names the first record that fails, and one after an unordered stage names no other', async () => {
  const { job, service } = withService(
    (flow, service) => ({
      results: flow.from(range(20)).mapAsync(
        async (n) => {
          await service.call(n, n === 3 ? 100 : 0);
          if (n === 3 || n === 5) throw new RangeError(`no ${n}`);
        },
        { name: 'ask' },
      ),
    }),
    { onError: 'fail' },
  );
  const error = await failureOf(service.until(job, job.done, 50));
  expect(error).toMatchObject({
    code: 'OPERATOR_FAILED',
    operator: 'ask',
    record: 3,
    position: { offset: 3 },
  });
  expect(error.cause).toBeInstanceOf(RangeError);

  const later = simulated((flow) => ({
    results: flow
      .from([1, null])
      .mapAsync(async (n) => n, { ordered: false })
      .map((n) => n.toFixed()),
  }));
  expect(await failureOf(later.done)).toMatchObject({ operator: 'map', record: null, position: undefined });
});

test('a try is aborted at its timeout, and tried again after a pause that doubles', async () => {
  const signals = [];
  const { job, service } = withService(
    (flow, service) => {
      const call = (n, { signal }) => signals.push(signal) && service.call(n, Infinity);
      const retry = { maxRetries: 3, backoff: { min: '1s', max: '3s' } };
      return { results: flow.from([7]).mapAsync(call, { timeout: '20s', retry }) };
    },
    { onError: 'skip' },
  );
  await service.until(job, job.done, 1000);
  expect(service.started.map(({ atMs }) => atMs / 1000)).toEqual([0, 21, 43, 66]);
  expect(signals.map(({ reason }) => reason.code)).toEqual(['TIMEOUT', 'TIMEOUT', 'TIMEOUT', 'TIMEOUT']);
  expect(job.seen['dead-letter']).toMatchObject([{ record: 7, error: { code: 'TIMEOUT' } }]);
  expect(job.seen.warning.filter(({ code }) => code === 'STALLED')).toEqual([]);
});

test('a retry that succeeds is no failure, even if the callback throws at once', async () => {
  let tries = 0;
  const call = (n) => {
    if (++tries < 3) throw new Error('busy');
    return n;
  };
  const job = simulated((flow) => ({ results: flow.from([7]).mapAsync(call, { retry: 2 }) }));
  await job.advance(299);
  expect(await job.drain('results')).toEqual([]);
  await job.advance(1);
  expect([await job.drain('results'), job.seen.restart]).toEqual([[7], []]);
});

test('a restart and an abort each abort the calls, and an old result is discarded', async () => {
  const calls = [];
  const job = simulated((flow) => {
    const numbers = flow.input();
    const call = (_, { signal }) => new Promise((resolve) => calls.push({ signal, resolve }));
    return { numbers, results: numbers.mapAsync(call) };
  });
  await job.inputs.numbers.send(1);
  await job.advance(0);
  await job.crash({ operator: 'mapAsync' });
  calls[0].resolve('old');
  expect(await job.drain('results')).toEqual([]);
  calls[1].resolve('new');
  expect(await job.drain('results')).toEqual(['new']);
  await job.inputs.numbers.send(2);
  await job.advance(0);
  await job.abort();
  expect(calls.map(({ signal }) => signal.aborted)).toEqual([true, false, true]);
});

test('a take after it ends the job, and aborts the calls that nobody wants', async () => {
  const { job, service } = withService((flow, service) => ({
    results: flow
      .from(naturals)
      .mapAsync((n, { signal }) => service.call(n, n < 3 ? 10 : Infinity, signal))
      .take(3),
  }));
  expect(await service.until(job, readAll(job.outputs.results), 10)).toEqual([0, 1, 2]);
  expect(service.open.size).toBe(0);
});

test('calls that take real time work in the simulator, and in a job', async () => {
  const builder = (flow) => ({
    results: flow.from(range(40)).mapAsync((n) => (n % 9 ? nextTurn(n) : sleep(1, n))),
  });
  expect(await readAll(simulated(builder).outputs.results)).toEqual(range(40));
  expect(await define(builder).collect(undefined, { threads: 0 })).toEqual({ results: range(40) });
});

test('a call that never ends is named with its record, and one within its timeout is not', async () => {
  const stalls = async (options) => {
    const job = simulated((flow) => ({
      results: flow.from([7]).mapAsync(() => new Promise(() => {}), options),
    }));
    await job.advance('50s');
    await job.abort();
    return job.seen.warning.map(({ code, message }) => `${code} ${message}`);
  };
  expect(await stalls({ name: 'ask' })).toEqual([
    expect.stringMatching(/^STALLED operator "ask".*10s.*record: 7/s),
  ]);
  expect(await stalls({ timeout: '1m' })).toEqual([]);
});

test.for([
  [(s) => s.mapAsync(1), /mapAsync: its first argument must be a function/],
  [(s) => s.mapAsync(String, { name: 'ask', concurrency: 0 }), /mapAsync "ask": concurrency must be/],
  [(s) => s.mapAsync(String, { timeout: 0 }), /timeout must be a duration above 0/],
  [(s) => s.mapAsync(String, { retry: null }), /retry must be/],
  [(s) => s.mapAsync(String, { retry: { attempts: 2 } }), /unknown option "retry.attempts"/],
  [(s) => s.mapAsync(String, { retry: { backoff: { min: 5, max: 1 } } }), /backoff.max must be/],
  [(s) => s.offload(String, { ordered: false }), /offload: unknown option "ordered"/],
  [(s) => s.throttle(0, '1s'), /throttle: limit must be/],
  [(s) => s.throttle(1, 0, { name: 'api' }), /throttle "api": per must be/],
])('bad options are refused when the plan is built: %#', ([add, message]) => {
  expect(() => define((flow) => ({ out: add(flow.from([])) })).plan()).toThrow(message);
});
