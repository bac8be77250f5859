import { mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { count, pipeline, tumbling } from 'millrace';
import { expect, test } from 'vitest';
import { forSeeds, shuffledRecords, trial } from './trial.js';

const sorted = (pairs) => pairs.map((pair) => JSON.stringify(pair)).sort();
const pairOf = (left, right) => [left?.n ?? null, right?.n ?? null];

function onTime(records, maxDelay, lateness) {
  let largest = -Infinity;
  return records.filter(({ time }) => {
    const watermark = largest - maxDelay;
    largest = Math.max(largest, time);
    return time + lateness >= watermark;
  });
}

/** Every left record against every right one. */
function model(left, right, { within: { before, after }, type }) {
  const matches = (l, r) => l.key === r.key && r.time >= l.time - before && r.time <= l.time + after;
  return [
    ...left.flatMap((l) => right.filter((r) => matches(l, r)).map((r) => pairOf(l, r))),
    ...left.filter((l) => /left|full/.test(type) && !right.some((r) => matches(l, r))).map((l) => pairOf(l)),
    ...right
      .filter((r) => /right|full/.test(type) && !left.some((l) => matches(l, r)))
      .map((r) => pairOf(null, r)),
  ];
}

function drawn(random) {
  const within = { before: random.pick([0, 3, 900]), after: random.pick([0, 8, 900]) };
  const options = {
    within,
    type: random.pick(['inner', 'left', 'right', 'full']),
    allowedLateness: random.pick([0, 5]),
  };
  return { options, maxDelay: random.pick([0, 6, 2000]) };
}

const timed = (flow, records, maxDelay) => flow.from(records).eventTime(({ time }) => time, { maxDelay });
const keyed = (stream) => stream.keyBy(({ key }) => key);

test('a join of two sources gives the pairs of a nested loop, and none is late for a window after it', () =>
  forSeeds(60, async (seed, random) => {
    const sides = [shuffledRecords(random), shuffledRecords(random)];
    const { options, maxDelay } = drawn(random);
    const { pairs, windows, stats } = await trial(seed, (flow) => {
      const [left, right] = sides.map((records) => keyed(timed(flow, records, maxDelay)));
      const joined = left.join(right, pairOf, options);
      return { pairs: joined, windows: joined.window(tumbling(7)).aggregate({ n: count() }) };
    });
    const [left, right] = sides.map((records) => onTime(records, maxDelay, options.allowedLateness));
    expect(sorted(pairs)).toEqual(sorted(model(left, right, options)));
    expect(stats('join').late).toBe(sides.flat().length - left.length - right.length);
    expect(windows.reduce((total, { n }) => total + n, 0)).toBe(pairs.length);
    expect(new Set(windows.map(({ start }) => start)).size).toBe(windows.length);
  }));

test('a stream joined with itself, through mailboxes of one batch, has one order on any threads', () =>
  forSeeds(15, async (seed, random) => {
    const records = shuffledRecords(random);
    const { options, maxDelay } = drawn(random);
    const mailbox = { capacity: 1 };
    const build = (flow) => {
      const stream = timed(flow, records, maxDelay);
      const [odd, all] = [
        stream.filter(({ n }) => n % 2, { mailbox }),
        stream.map((record) => record, { mailbox }),
      ];
      return { pairs: keyed(odd).join(keyed(all), pairOf, { ...options, mailbox }) };
    };
    const [alone, spread] = [await trial(seed * 4, build), await trial(seed * 4 + 3, build)];
    const kept = onTime(records, maxDelay, options.allowedLateness);
    expect(sorted(alone.pairs)).toEqual(
      sorted(
        model(
          kept.filter(({ n }) => n % 2),
          kept,
          options,
        ),
      ),
    );
    expect(spread.pairs).toEqual(alone.pairs);
  }));

test('a pair on which combine throws is skipped alone', async () => {
  const picky = pipeline(import.meta.url, (flow) => {
    const all = flow.from([1, 2, 3, 4].map((n) => ({ n, time: n, key: 'a' }))).eventTime(({ time }) => time);
    const combine = (left, right) => (left?.n === 3 && right?.n === 2 ? left.no.such : pairOf(left, right));
    const sides = [all.filter(({ n }) => n > 2), all.filter(({ n }) => n <= 2)].map(keyed);
    return {
      pairs: sides[0].join(sides[1], combine, { within: 2, type: 'full', onError: 'skip' }),
      dead: flow.deadLetters,
    };
  });
  const { pairs, dead } = await picky.collect(undefined, { threads: 0 });
  expect(pairs).toEqual([
    [3, 1],
    [4, 2],
  ]);
  expect(dead.map(({ record }) => pairOf(record.left, record.right))).toEqual([[3, 2]]);
});

test('state is freed as the watermark passes', async () => {
  const stateDir = mkdtempSync(join(tmpdir(), 'millrace-join-'));
  const joining = pipeline(import.meta.url, (flow) => {
    const times = flow.input();
    const side = times.eventTime((time) => time).keyBy((time) => time % 1000);
    side.join(side, () => {}, { within: 100 });
    return { times };
  });
  const tuning = { compaction: { slackBytes: 10_000, pageEntries: 256 } };
  const job = await joining.start(undefined, {
    threads: 0,
    stateDir,
    [Symbol.for('millrace.tuning')]: tuning,
  });
  await job.inputs.times.sendAll(Array.from({ length: 20_000 }, (_, time) => time));
  await job.stop();
  const bytes = readdirSync(stateDir).reduce((total, name) => total + statSync(join(stateDir, name)).size, 0);
  rmSync(stateDir, { recursive: true });
  expect(bytes).toBeLessThan(300_000);
});

test.each([
  [undefined, /join: it needs \{ within \}/],
  [{ within: -1, name: 'pay' }, /join "pay": within must be a duration of 0 or more/],
  [{ within: { befor: 1 } }, /unknown option "within.befor"/],
  [{ within: 1, type: 'outer' }, /type must be one of/],
])('a join with the options %j is refused', (options, message) => {
  const bad = pipeline(import.meta.url, (flow) => ({
    out: keyed(flow.from([])).join(keyed(flow.from([])), pairOf, options),
  }));
  expect(() => bad.plan()).toThrow(message);
});
