import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  aggregator,
  avg,
  count,
  countDistinct,
  first,
  last,
  max,
  min,
  stddev,
  sum,
  toArray,
  topK,
  tumbling,
} from 'millrace';
import { lines } from 'millrace/files';
import { describe, expect, test } from 'vitest';
import { CLEAN_EXIT, startChild } from './fixtures/children.js';
import { contentsOf, newFolder } from './fixtures/folders.js';
import { Money, savings } from './fixtures/pipelines.js';
import {
  collectHere,
  failsAt,
  failureOf,
  naturals,
  range,
  readAll,
  resultsOf,
  runWith,
  seededRandom,
  started,
  startHere,
  statsOf,
  TUNING,
} from './fixtures/runs.js';

const counter = (flow) => {
  const input = flow.input();
  return { input, counts: input.keyBy((key) => key).aggregate({ n: count() }) };
};

describe('keyed state', () => {
  const KEYS = ['a', '', '__proto__', '\ud800', 1, '1', 1n, -2.5, true, null, [], ['a', 1], [null, 2n]];
  const value = (record) => record.value;
  const aggregators = {
    n: count(),
    total: sum(value),
    mean: avg(value),
    least: min(value),
    most: max(value),
    first: first(value),
    last: last(value),
    all: toArray(value),
    best: topK(2, value),
    kinds: countDistinct(value),
    spread: stddev(value),
    tally: aggregator({
      init: () => new Map(),
      add: (tally, record) => tally.set(record.value, (tally.get(record.value) ?? 0n) + 1n),
    }),
  };
  const everything = (flow) => {
    const input = flow.input();
    const timed = input.eventTime((record) => record.time, { maxDelay: 5 });
    const keyed = timed.keyBy((record) => record.key);
    const init = () => ({ seen: new Set(), at: new Date(0), bytes: Buffer.alloc(1) });
    const step = (state, record) => {
      state.seen.add(record.value);
      state.at = new Date(Math.max(state.at, record.time));
      state.bytes[0] += record.value;
    };
    return {
      input,
      running: keyed.scan(init, step),
      table: keyed.aggregate(aggregators),
      windows: keyed.window(tumbling(40)).aggregate(aggregators),
      whole: timed.window(tumbling(25)).aggregate(aggregators),
      late: timed.window(tumbling(25)).late(),
      some: timed.take(70),
    };
  };
  const rounded = (rows) =>
    rows.map((row) => ('spread' in row ? { ...row, spread: row.spread?.toFixed(6) } : row));

  test.each(range(2))(
    'of every operator gives over several runs what it gives in one (seed %i)',
    async (seed) => {
      const random = seededRandom(seed);
      const records = range(150).map((i) => ({
        key: KEYS[random(KEYS.length)],
        value: random(9),
        time: i - random(20),
      }));
      const expected = await runWith(everything, records, { threads: 0 });
      expect(expected.late.length).toBeGreaterThan(0);

      const stateDir = newFolder();
      const runs = [];
      for (const part of range(5)) {
        const options = {
          stateDir,
          seed: seed + part,
          threads: random(4),
          store: random(2) ? 'heap' : 'disk',
        };
        const windows = part === 4 ? 'emit' : undefined;
        const some = records.slice(30 * part, 30 * part + 30);
        runs.push(await runWith(everything, some, { ...options, windows }));
      }
      for (const [name, rows] of Object.entries(expected)) {
        const got = name === 'table' ? runs.at(-1).table : runs.flatMap((run) => run[name]);
        expect(rounded(got), name).toEqual(rounded(rows));
      }
    },
  );

  test('keeps the class of a registered instance, as does unread output', async () => {
    const stateDir = newFolder();
    await (await savings.start({ amounts: [1] }, { stateDir, threads: 0 })).done;
    const { out } = await savings.collect({ amounts: [1, 2] }, { stateDir, threads: 1 });
    expect(out.map(({ value }) => value)).toStrictEqual([new Money(1), new Money(3)]);
  });

  test('is refused, with the class named, by a program that has not registered it', async () => {
    const stateDir = newFolder();
    await savings.collect({ amounts: [1] }, { stateDir, threads: 0 });
    const before = contentsOf(stateDir);
    const child = startChild('forgetful.js', { stateDir, threads: 0 });
    expect(await child.exited).toEqual(CLEAN_EXIT);
    const message = expect.stringMatching(/"scan".*registerClass\(Money\)/);
    expect(child.heard('failed')).toEqual([{ code: 'NOT_CLONEABLE', message }]);
    expect(contentsOf(stateDir)).toEqual(before);
  });

  test("that can't be saved fails the job, and the commit before restores", async () => {
    class Secret {}
    const build = (flow) => {
      const input = flow.input();
      const step = (total, n) => (n < 0 ? { inner: new Secret() } : total + n);
      const totals = input.keyBy(() => 'all').scan(() => 0, step, { name: 'totals' });
      return {
        input,
        out: totals.filter(({ value }) => typeof value === 'number').map(({ value }) => value),
      };
    };
    const stateDir = newFolder();
    const job = await startHere(build, { stateDir });
    await job.inputs.input.send(1, { until: 'committed' });
    await job.inputs.input.send(-1);
    const error = await failureOf(job.done);
    expect(error).toMatchObject({
      code: 'NOT_CLONEABLE',
      message: expect.stringMatching(/"totals".*Secret/),
    });
    expect(await runWith(build, [2], { stateDir })).toEqual({ out: [1, 3] });
  });

  test('takes no more room after many commits and restarts than after a few', async () => {
    const stateDir = newFolder();
    const tuning = { compaction: { slackBytes: 4000, pageEntries: 16 } };
    const sizes = [];
    for (const run of range(20)) {
      const job = await started(counter, { stateDir, seed: run, threads: run % 4, [TUNING]: tuning });
      for (const key of range(6)) await job.inputs.input.send((run + key) % 20, { until: 'committed' });
      await job.stop();
      sizes.push(
        readdirSync(stateDir).reduce((all, name) => all + readFileSync(join(stateDir, name)).length, 0),
      );
    }
    expect(Math.max(...sizes.slice(12))).toBeLessThan(2 * Math.max(...sizes.slice(0, 8)));
  });
});

describe('a view', () => {
  test('has its rows as soon as start() resolves, in get, rows, snapshot and changes', async () => {
    const stateDir = newFolder();
    await runWith(counter, ['a', 'b', 'a'], { stateDir });
    const rows = [
      { key: 'a', n: 2 },
      { key: 'b', n: 1 },
    ];
    const job = await startHere(counter, { stateDir });
    const { counts } = job.views;
    const [changes, snapshot] = [readAll(counts.changes()), job.snapshot()];
    expect(await Promise.all([counts.get('a'), counts.rows()])).toEqual([rows[0], rows]);
    await job.inputs.input.send('b');
    await job.stop();
    expect(await (await snapshot).views.counts.rows()).toEqual(rows);
    expect((await changes).map(({ row, weight }) => `${row.key}${row.n} ${weight}`).join()).toBe(
      'a2 1,b1 1,b1 -1,b2 1',
    );
  });

  test('has its rows when the job had nothing left to do', async () => {
    const stateDir = newFolder();
    const build = (flow) => ({
      counts: flow
        .from(['a', 'a'])
        .keyBy((key) => key)
        .aggregate({ n: count() }),
    });
    for (const _ of range(3))
      expect(await collectHere(build, { stateDir })).toEqual({ counts: [{ key: 'a', n: 2 }] });
  });

  test('shows its reader no change when the process dies and restores the same rows', async () => {
    const job = await started(counter, { stateDir: newFolder() });
    await job.inputs.input.send('a', { until: 'committed' });
    const [changes, snapshot] = [readAll(job.views.counts.changes()), await job.snapshot()];
    await job.crash('process');
    expect(await job.views.counts.rows()).toEqual([{ key: 'a', n: 1 }]);
    expect(await snapshot.views.counts.rows()).toEqual([{ key: 'a', n: 1 }]);
    await job.stop();
    expect((await changes).reduce((total, { weight }) => total + weight, 0)).toBe(1);
  });
});

describe('take', () => {
  const taking = (limit) => (flow) => ({ out: flow.from(naturals, { resume: 'skip' }).take(limit) });

  test('that has had enough gives nothing in the next run, which ends by itself', async () => {
    const stateDir = newFolder();
    expect(await collectHere(taking(5), { stateDir })).toEqual({ out: range(5) });
    expect(await collectHere(taking(5), { stateDir })).toEqual({ out: [] });
  });

  test('with another count is refused, because what came after its last record is gone', async () => {
    const stateDir = newFolder();
    await collectHere(taking(5), { stateDir });
    const error = await failureOf(collectHere(taking(7), { stateDir }));
    expect(error).toMatchObject({ code: 'STATE_MISMATCH', message: expect.stringContaining('from 5 to 7') });
  });

  test('after the end of a source goes on counting when the source has grown', async () => {
    const stateDir = newFolder();
    const build = (length) => (flow) => ({ out: flow.from(range(length)).take(5) });
    expect(await collectHere(build(3), { stateDir })).toEqual({ out: [0, 1, 2] });
    expect(await collectHere(build(9), { stateDir })).toEqual({ out: [3, 4] });
  });
});

test('stats() and epochs count on from the last run, and a dead letter is reported once', async () => {
  const [stateDir, path] = [newFolder(), join(newFolder(), 'times.log')];
  const build = (flow) => ({
    out: flow
      .from(lines(path))
      .map(failsAt('bad'), { onError: 'skip' })
      .eventTime(Number)
      .window(tumbling(10))
      .aggregate({ n: count() }),
  });
  async function run(text) {
    writeFileSync(path, text, { flag: 'a' });
    const job = await started(build, { stateDir, threads: text.length % 4 });
    await resultsOf(job);
    return job;
  }
  const before = await run('1\nbad\n25\n2\n');
  const job = await run('bad\n3\n41\n');
  expect(job.stats().sources).toEqual([{ name: 'lines', records: 7, bytesRead: 20, bytesTotal: 20 }]);
  expect(statsOf(job, 'map')).toMatchObject({ recordsIn: 7, recordsOut: 5, skipped: 2 });
  expect(statsOf(job, 'window')).toMatchObject({ recordsIn: 5, recordsOut: 3, late: 2 });
  expect(job.seen.commit[0].epoch).toBe(before.stats().epoch + 1);
  expect(job.seen['dead-letter']).toMatchObject([{ position: { line: 5 } }]);
});

test('params are never saved', async () => {
  const stateDir = newFolder();
  await savings.collect({ amounts: [1, 2], password: 'hunter2' }, { stateDir, threads: 1 });
  for (const name of readdirSync(stateDir)) {
    expect(readFileSync(join(stateDir, name), 'latin1').replaceAll('\0', '')).not.toMatch(/hunter2|password/);
  }
});

describe("send with until: 'committed'", () => {
  test('shares a few commits among many senders', async () => {
    const job = await startHere(counter, { stateDir: newFolder() });
    await Promise.all(range(3000).map((n) => job.inputs.input.send(n % 2, { until: 'committed' })));
    expect(job.stats().epoch).toBeLessThan(100);
    expect((await job.views.counts.rows()).map(({ n }) => n)).toEqual([1500, 1500]);
  });

  test('waits for its own commit in a later run too', async () => {
    const stateDir = newFolder();
    await runWith(counter, range(50), { stateDir });
    const job = await startHere(counter, { stateDir });
    await job.inputs.input.send('new', { until: 'committed' });
    await job.abort();
    expect((await runWith(counter, [], { stateDir })).counts).toHaveLength(51);
  });

  test('works again in the run after its input was ended', async () => {
    const stateDir = newFolder();
    for (const n of [1, 2]) {
      const job = await startHere(counter, { stateDir });
      await job.inputs.input.send('a', { until: 'committed' });
      expect(await job.views.counts.get('a')).toEqual({ key: 'a', n });
      await job.inputs.input.end();
      await job.done;
    }
  });

  test.each(range(4))('loses no acknowledged record when the power is cut (seed %i)', async (seed) => {
    const job = await started(counter, { stateDir: newFolder(), seed });
    const acknowledged = [];
    const sender = async (name) => {
      for (const n of range(12)) {
        const key = `${name} ${n}`;
        const sending = job.inputs.input.send(key, { until: 'committed' });
        await sending.then(
          () => acknowledged.push(key),
          (error) => expect(error.code).toBe('THREAD_DIED'),
        );
      }
    };
    const sending = Promise.all(range(4).map(sender));
    const random = seededRandom(seed);
    for (const _ of range(4)) {
      for (let turns = random(150); turns > 0; turns--) await new Promise(setImmediate);
      await job.crash('process');
    }
    await sending;
    const rows = await job.views.counts.rows();
    expect(rows.filter(({ n }) => n !== 1)).toEqual([]);
    expect(rows.map(({ key }) => key)).toEqual(expect.arrayContaining(acknowledged));
  });
});

test.each([
  ['stop', { threads: 2, store: 'disk' }],
  ['abort', { threads: 1, store: 'heap' }],
])('after %s, a process with a stateDir exits by itself', async (ending, options) => {
  const child = startChild('counter.js', { options: { ...options, stateDir: newFolder() }, ending });
  expect(await child.exited).toEqual(CLEAN_EXIT);
  expect(child.heard('committed')).toEqual([100]);
});
