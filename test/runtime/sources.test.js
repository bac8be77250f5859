import { PassThrough, Readable } from 'node:stream';
import { count, MillraceError, source, tumbling } from 'millrace';
import { describe, expect, test } from 'vitest';
import { failsOnce, naturals, range, readAll, simulated } from './fixtures/jobs.js';

const from = (origin, options) => simulated((flow) => ({ out: flow.from(origin) }), options);

describe('a function source', () => {
  test.each([
    ['an iterable', () => new Set([1, 2, 3])],
    ['a promise of one', async () => [1, 2, 3]],
    ['a Node stream', () => Readable.from([1, 2, 3])],
    ['a web stream', () => Readable.toWeb(Readable.from([1, 2, 3]))],
  ])('may give %s', async (_what, open) => {
    expect(await readAll(from(open).outputs.out)).toEqual([1, 2, 3]);
  });

  test('is called once, however often the job restarts', async () => {
    const calls = [];
    const open = (context) => calls.push(context) && range(50);
    const flaky = failsOnce((n) => n % 20 === 0);
    const job = simulated((flow) => ({ out: flow.from(open).map(flaky) }));
    expect(await readAll(job.outputs.out)).toEqual(range(50));
    expect(calls).toEqual([{ offset: 0, signal: expect.any(AbortSignal) }]);
  });

  test.each([
    ['any error', new Error('lost')],
    ["another job's error", new MillraceError('OPERATOR_FAILED', 'lost', { operator: 'theirs' })],
  ])('that throws %s fails the job after the records that it gave', async (_what, cause) => {
    const job = from(function* () {
      yield* [1, 2];
      throw cause;
    });
    const records = [];
    const reading = async () => {
      for await (const record of job.outputs.out) records.push(record);
    };
    await expect(reading()).rejects.toMatchObject({ code: 'SOURCE_FAILED', operator: 'from', cause });
    expect(records).toEqual([1, 2]);
    expect(job.seen.restart).toEqual([]);
  });

  test('that gives no iterable is told so', async () => {
    await expect(from(() => 'text').done).rejects.toMatchObject({ code: 'BAD_SOURCE' });
  });

  test('has its signal aborted and its stream destroyed by a stop', async () => {
    const stream = new PassThrough();
    let signal;
    const job = from((context) => {
      signal = context.signal;
      return stream;
    });
    await job.advance(0);
    await job.stop();
    expect([signal.aborted, stream.destroyed]).toEqual([true, true]);
  });

  test('has its stream destroyed even if that arrives after the stop', async () => {
    const stream = new PassThrough();
    const job = from(
      ({ signal }) => new Promise((resolve) => signal.addEventListener('abort', () => resolve(stream))),
    );
    await job.advance(0);
    await job.stop();
    expect(stream.destroyed).toBe(true);
  });
});

describe('source()', () => {
  const counting = (partitions, look = () => {}) =>
    source({
      partitions: async () => partitions,
      async *read(name, { position = 0 }) {
        for (let t = position; t < 30; t++) {
          look(`${name}${t}`);
          yield { records: [{ name, t }], position: t + 1 };
        }
      },
    });

  test.each(range(8))(
    'keeps each partition in order and on time through failed reads (seed %i)',
    async (seed) => {
      const names = ['a', 'b', 'c', 'd', 'e'];
      const flaky = failsOnce((place) => ['a7', 'c0', 'e29'].includes(place));
      const build = (flow) => {
        const records = flow.from(counting(names, flaky)).eventTime(({ t }) => t);
        return { records, rows: records.window(tumbling(10)).aggregate({ n: count() }) };
      };
      const job = simulated(build, { seed, threads: seed % 4 });
      const records = await readAll(job.outputs.records);
      for (const name of names) {
        expect(records.filter((record) => record.name === name).map(({ t }) => t)).toEqual(range(30));
      }
      expect((await readAll(job.outputs.rows)).map(({ n }) => n)).toEqual([50, 50, 50]);
    },
  );

  test('with no partitions ends at once', async () => {
    expect(await readAll(from(counting([])).outputs.out)).toEqual([]);
  });

  test('whose read always fails spends the budget, while other partitions go on', async () => {
    const job = from(counting(['a', 'b'], (place) => place === 'b3' && JSON.parse('x')));
    await expect(job.done).rejects.toMatchObject({ code: 'SOURCE_FAILED', cause: { name: 'SyntaxError' } });
    expect(job.stats().restarts).toBe(3);
  });

  test.each([
    ['gives no iterable', async () => []],
    ['gives nothing', () => {}],
    ['yields no block', () => [[1, 2]]],
  ])('whose read %s is told so at once', async (_what, read) => {
    const job = from(source({ partitions: [0], read }));
    await expect(job.done).rejects.toMatchObject({ code: 'BAD_SOURCE' });
    expect(job.seen.restart).toEqual([]);
  });

  test('is not held up by a quiet partition, which a stop then closes', async () => {
    const closed = [];
    const quietOrBusy = source({
      partitions: ['quiet', 'quiet', 'quiet', 'busy'],
      async *read(name, { signal }) {
        if (name === 'busy') yield* range(30).map((n) => ({ records: [n], position: n }));
        await new Promise((resolve) => signal.addEventListener('abort', resolve));
        closed.push(name);
      },
    });
    const job = from(quietOrBusy, { threads: 1 });
    expect(await job.drain('out')).toEqual(range(30));
    await job.stop();
    expect(closed).toHaveLength(4);
  });
});

describe('take', () => {
  test.each([0, 5])('%i ends a job with an endless source', async (n) => {
    const job = simulated((flow) => ({ out: flow.from(naturals).take(n) }));
    expect(await readAll(job.outputs.out)).toEqual(range(n));
  });

  test('closes the windows after it while its source goes on feeding others', async () => {
    const job = simulated((flow) => {
      const all = flow.input();
      const times = all.take(2).eventTime((t) => t);
      return { all, others: all.live(), rows: times.window(tumbling(10)).aggregate({ n: count() }) };
    });
    await job.inputs.all.sendAll([1, 2, 3]);
    expect(await job.drain('rows')).toEqual([{ start: 0, end: 10, n: 2 }]);
  });

  test('ends the source that it stops, which closes its windows while the job goes on', async () => {
    const job = simulated((flow) => {
      const times = flow
        .from(naturals)
        .take(5)
        .eventTime((t) => t);
      return { open: flow.input(), rows: times.window(tumbling(10)).aggregate({ n: count() }) };
    });
    expect(await job.drain('rows')).toEqual([{ start: 0, end: 10, n: 5 }]);
  });
});

test.each(range(6))('a take that has had enough still ends the job after a crash (seed %i)', async (seed) => {
  const build = (flow) => {
    const numbers = flow.input();
    return { numbers, out: numbers.take(1) };
  };
  const job = simulated(build, { seed });
  await job.inputs.numbers.send(1, { until: 'committed' });
  await job.crash({ operator: 'take' });
  expect(await job.drain('out')).toEqual([1]);
  expect(() => job.inputs.numbers.trySend(2)).toThrow('has ended');
});
