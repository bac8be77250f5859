import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { count, toArray } from 'millrace';
import { describe, expect, test } from 'vitest';
import { newFolder } from './fixtures/folders.js';
import { define, failsAt, range, readAll, runWith, seededRandom, started, TUNING } from './fixtures/runs.js';

/** Counts each key with a scan and with a table. */
function counted(stream, keyOf, ttl) {
  const keyed = stream.keyBy(keyOf);
  const running = keyed.scan(
    () => 0,
    (n) => n + 1,
    { ttl },
  );
  return { running: running.map(({ value }) => value), counts: keyed.aggregate({ n: count() }, { ttl }) };
}

/** Its records are `[key, time]`. */
const inEventTime =
  (ttl, maxDelay = 0) =>
  (flow) => {
    const input = flow.input();
    const timed = input.eventTime(([, time]) => time, { maxDelay });
    return { input, ...counted(timed, ([key]) => key, ttl) };
  };

const inClockTime = (ttl) => (flow) => {
  const input = flow.input();
  return { input, ...counted(input, (key) => key, ttl) };
};

/** `'a0 b10'` stands for the key a at time 0, and b at 10. */
const events = (text) => text.split(' ').map((word) => [word[0], Number(word.slice(1))]);
const brief = (rows) => rows.map(({ key, n }) => `${key}=${n}`).join(' ');

/** A key is forgotten when the watermark, or its own next record, is `ttl` past its last. */
function model(records, ttl, maxDelay) {
  const keys = new Map();
  let watermark = -Infinity;
  const running = records.map(([key, time]) => {
    const old = keys.get(key);
    const n = old && old.seen + ttl > time ? old.n + 1 : 1;
    keys.set(key, { n, seen: Math.max(old?.seen ?? time, time, watermark) });
    watermark = Math.max(watermark, time - maxDelay);
    for (const [each, { seen }] of keys) if (seen + ttl <= watermark) keys.delete(each);
    return n;
  });
  return { running, counts: [...keys].map(([key, { n }]) => ({ key, n })).sort((a, b) => a.key - b.key) };
}

describe('in event time', () => {
  test('a key is forgotten exactly ttl after its last record', async () => {
    const { running, counts } = await runWith(inEventTime(10), events('a0 a9 a18 a28 b29 c30 d39'), {});
    expect(running).toEqual([1, 2, 3, 1, 1, 1, 1]);
    expect(brief(counts)).toBe('c=1 d=1');
  });

  test.each(range(6))(
    'the answer is that of a naive model, on any threads and through restarts (seed %i)',
    async (seed) => {
      const random = seededRandom(seed);
      const [ttl, maxDelay] = [[7, 30, 200][seed % 3], [0, 10][seed % 2]];
      const records = range(120).map((i) => [random(random(2) ? 4 : 25), 3 * i - 100 - random(40)]);
      const expected = model(records, ttl, maxDelay);
      const build = inEventTime(ttl, maxDelay);
      expect(await runWith(build, records, { seed, threads: seed % 4 })).toEqual(expected);

      const stateDir = newFolder();
      const runs = [];
      for (const part of range(3)) {
        const options = {
          stateDir,
          seed: seed + part,
          threads: random(4),
          store: random(2) ? 'heap' : 'disk',
        };
        runs.push(await runWith(build, records.slice(40 * part, 40 * part + 40), options));
      }
      expect({ running: runs.flatMap(({ running }) => running), counts: runs[2].counts }).toEqual(expected);
    },
  );

  test('the end of input forgets nothing, and neither does the clock', async () => {
    const stateDir = newFolder();
    const job = await started(inEventTime(10), { stateDir });
    await job.inputs.input.sendAll(events('a0 b5'));
    await job.advance('1d');
    await job.inputs.input.end();
    await job.done;
    expect(brief(await job.views.counts.rows())).toBe('a=1 b=1');
    expect(brief((await runWith(inEventTime(10), events('b12'), { stateDir })).counts)).toBe('b=2');
  });

  test('a record that is skipped does not keep its key alive', async () => {
    const build = (flow) => {
      const input = flow.input();
      const keyed = input.eventTime(([, time]) => time).keyBy(([key]) => key);
      const step = (n, [, time]) => {
        failsAt(8)(time);
        return n + 1;
      };
      const times = toArray(([, time]) => failsAt(8)(time));
      return {
        input,
        running: keyed.scan(() => 0, step, { ttl: 10 }).map(({ value }) => value),
        table: keyed.aggregate({ times }, { ttl: 10 }),
      };
    };
    const results = await runWith(build, events('a0 a8 a12'), { onError: 'skip' });
    expect(results).toEqual({ running: [1, 1], table: [{ key: 'a', times: [12] }] });
  });

  test('the stateDir does not grow with keys that are forgotten', async () => {
    const stateDir = newFolder();
    const tuning = { compaction: { slackBytes: 1000, pageEntries: 64 }, outputLogBytes: 1 };
    const sizeAfter = async (from, to) => {
      const records = range(to - from).map((i) => [`key ${from + i}`, from + i]);
      await runWith(inEventTime(20), records, {
        stateDir,
        threads: 0,
        [TUNING]: { ...tuning, maxBlockRecords: () => 50, maxEpochBlocks: () => 1 },
      });
      const logs = readdirSync(stateDir).filter((name) => name.startsWith('state'));
      return logs.reduce((total, name) => total + statSync(join(stateDir, name)).size, 0);
    };
    await sizeAfter(0, 500);
    expect(await sizeAfter(500, 2000)).toBeLessThan(40_000);
  });
});

describe.each(['heap', 'disk'])('in clock time, with the %s store,', (store) => {
  test('a row leaves its view on time with no further record, and an older snapshot keeps it', async () => {
    const job = await started(inClockTime('1m'), { store });
    const changes = readAll(job.views.counts.changes());
    await job.inputs.input.sendAll(['a', 'b']);
    await job.advance('30s');
    await job.inputs.input.send('b');
    await job.advance(29_999);
    const snapshot = await job.snapshot();
    await job.advance(1);
    expect(brief(await job.views.counts.rows())).toBe('b=2');
    expect(await job.views.counts.get('a')).toBeUndefined();
    await job.advance('30s');
    expect(await job.views.counts.rows()).toEqual([]);
    await job.inputs.input.send('a');
    await job.stop();

    expect(brief(await snapshot.views.counts.rows())).toBe('a=1 b=2');
    expect(await readAll(job.outputs.running)).toEqual([1, 1, 2, 1]);
    const seen = await changes;
    const storyOf = (key) =>
      seen.filter(({ row }) => row.key === key).map(({ row, weight }) => weight * row.n);
    expect([storyOf('a'), storyOf('b')]).toEqual([
      [1, -1, 1],
      [1, -1, 2, -2],
    ]);
  });

  test('a key that is pending at a crash is forgotten once, on time, and then the job is quiet', async () => {
    const job = await started(inClockTime('1m'), { stateDir: newFolder(), store });
    await job.inputs.input.send('a', { until: 'committed' });
    await job.advance('20s');
    await job.crash('process');
    await job.advance('39s');
    const changes = readAll(job.views.counts.changes());
    await job.advance('1s');
    expect(await job.views.counts.rows()).toEqual([]);
    await job.crash('process');
    await job.advance(0);
    const { epoch } = job.stats();
    await job.advance('1d');
    expect(job.stats().epoch).toBe(epoch);
    await job.stop();
    expect((await changes).map(({ weight }) => weight)).toEqual([1, -1]);
  });

  test('a key whose time passed between two runs is gone when start() resolves', async () => {
    const options = { stateDir: newFolder(), store };
    await runWith(inClockTime('1m'), ['a'], options);
    await runWith(inClockTime('1m'), ['b'], { ...options, now: 30_000 });
    const job = await started(inClockTime('1m'), { ...options, now: 60_000 });
    expect(brief(await job.views.counts.rows())).toBe('b=1');
  });
});

describe('a ttl that changes between runs', () => {
  async function countsAfter(...runs) {
    const stateDir = newFolder();
    let results;
    for (const [index, [ttl, text]] of runs.entries()) {
      results = await runWith(inEventTime(ttl), text ? events(text) : [], { stateDir, threads: index + 1 });
    }
    return brief(results.counts);
  }

  test('when added, counts from the watermark at which it was added', async () => {
    expect(await countsAfter([undefined, 'a0 b100'], [10, 'c109'])).toBe('a=1 b=1 c=1');
    expect(await countsAfter([undefined, 'a0 b100'], [10, 'b109 c110'])).toBe('b=2 c=1');
  });

  test("when shortened, counts from each key's last record", async () => {
    expect(await countsAfter([1000, 'a0 b95 c100'], [10])).toBe('b=1 c=1');
    expect(await countsAfter([1000, 'a0 b95 c100'], [10, 'c105'])).toBe('c=2');
  });

  test('when lengthened, keeps keys for longer', async () => {
    expect(await countsAfter([10, 'a0 b5'], [100, 'c99'])).toBe('a=1 b=1 c=1');
    expect(await countsAfter([10, 'a0 b5'], [100, 'c100'])).toBe('b=1 c=1');
  });

  test('when removed, keeps them for good', async () => {
    expect(await countsAfter([10, 'a0 b5'], [undefined, 'a500'])).toBe('a=2 b=1');
  });

  test('when removed and added again, forgets no key by an old time', async () => {
    expect(await countsAfter([10, 'a0'], [undefined, 'a500'], [10, 'b505'])).toBe('a=2 b=1');
    expect(await countsAfter([10, 'a0'], [undefined, 'a500'], [10, 'b510'])).toBe('b=1');
  });

  test('when added in clock time, counts from the start of that run', async () => {
    const stateDir = newFolder();
    await runWith(inClockTime(), ['a'], { stateDir });
    const job = await started(inClockTime('1m'), { stateDir, now: 3_600_000 });
    await job.advance(59_999);
    expect(brief(await job.views.counts.rows())).toBe('a=1');
    await job.advance(1);
    expect(await job.views.counts.rows()).toEqual([]);
  });
});

test.each([0, -1, '1 day', null])('a ttl of %j is refused by name', (ttl) => {
  expect(() => define(inClockTime(ttl)).plan()).toThrow(/ttl must be a duration above 0/);
});
