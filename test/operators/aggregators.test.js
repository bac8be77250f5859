import * as millrace from 'millrace';
import { simulate } from 'millrace/testing';
import { describe, expect, test } from 'vitest';
import { define, range } from '../runtime/fixtures/jobs.js';
import { randomFrom } from '../runtime/random-plans/generator.js';

const { aggregator, avg, count, countDistinct, first, last, max, min, stddev, sum, toArray, topK, tumbling } =
  millrace;

const value = ({ v }) => v;
const total = (numbers) => numbers.reduce((a, b) => a + b, 0);

function ids({ merges }) {
  return aggregator({
    init: () => [],
    add(all, { id, isBad }) {
      all.push(id);
      if (isBad) throw new Error('bad');
    },
    merge: merges ? (all, later) => all.concat(later) : undefined,
  });
}

const builtIn = {
  n: count(),
  sum: sum(value),
  avg: avg(value),
  min: min(value),
  max: max(value),
  stddev: stddev(value),
  first: first(),
  last: last(({ id }) => id),
  all: toArray(({ id }) => id),
  top: topK(2, value),
  distinct: countDistinct(value),
};

function naive(records, hasCustom) {
  const scored = records.filter(({ v }) => typeof v === 'number');
  const numbers = scored.map(value);
  const byTime = records.toSorted((a, b) => a.t - b.t);
  const mean = total(numbers) / numbers.length;
  const variance = total(numbers.map((v) => (v - mean) ** 2)) / (numbers.length - 1);
  const orNull = (result) => (numbers.length > 0 ? result : null);
  return {
    n: records.length,
    sum: total(numbers),
    avg: orNull(mean),
    min: orNull(Math.min(...numbers)),
    max: orNull(Math.max(...numbers)),
    stddev: numbers.length < 2 ? null : expect.closeTo(Math.sqrt(variance), 9),
    first: byTime[0],
    last: byTime.at(-1).id,
    all: byTime.map(({ id }) => id),
    top: scored.toSorted((a, b) => b.v - a.v).slice(0, 2),
    distinct: new Set(numbers).size,
    ...(hasCustom && { custom: records.map(({ id }) => id) }),
  };
}

describe.each([
  ['built-in aggregators', undefined, false],
  ['built-in aggregators that skip what is no number', undefined, true],
  ['with a custom one that merges', ids({ merges: true }), false],
  ['with a custom one that does not merge', ids({ merges: false }), false],
  ['with a custom one that throws half way, and skips', ids({ merges: true }), true],
])('%s', (_what, custom, skips) => {
  test.each(range(8))('equal a naive model in windows and tables (seed %i)', async (seed) => {
    const random = randomFrom(seed);
    const records = range(80).map((id) => {
      const record = { id, key: random.below(id < 70 ? 3 : 9), t: random.below(10) };
      const v = random.pick([null, undefined, random.below(9) - 4, random.below(9)]);
      if (!skips || !random.oneIn(5)) return { ...record, v };
      return { ...record, v: custom ? v : random.pick(['7', Number.NaN]), isBad: true };
    });
    const aggregators = { ...builtIn, ...(custom && { custom }) };
    const summed = define((flow) => {
      const keyed = flow
        .from(records)
        .eventTime(({ t }) => t, { maxDelay: 10 })
        .keyBy(({ key }) => key);
      const rows = keyed.window(tumbling(10)).aggregate(aggregators, { name: 'rows' });
      return { rows, table: keyed.aggregate(aggregators), dead: flow.deadLetters };
    });
    const job = simulate(summed, undefined, { seed, threads: seed % 4, onError: skips ? 'skip' : 'restart' });
    job.once('commit', () => job.crash({ operator: 'rows' }));

    const expected = range(9).flatMap((key) => {
      const good = records.filter((record) => record.key === key && !record.isBad);
      return good.length > 0 ? { key, ...naive(good, custom) } : [];
    });
    expect(await job.drain('rows')).toEqual(expected.map((row) => ({ ...row, start: 0, end: 10 })));
    expect(await job.views.table.rows()).toEqual(expected);
    const skipped = (await job.drain('dead')).filter(({ operator }) => operator === 'rows');
    expect(skipped.map(({ record }) => record)).toEqual(records.filter(({ isBad }) => isBad));
  });
});
