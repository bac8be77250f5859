import { count, hopping, toArray, tumbling } from 'millrace';
import { simulate } from 'millrace/testing';
import { expect, test } from 'vitest';
import { isLate, pairsOf, rowsOf, spansOf, stamped } from './model.js';
import { AGGREGATORS, define, dice, recordsFrom, run, SEEDS, windowsOf } from './trial.js';

const WINDOWS = {
  tumbling: ({ below }) => ({ size: 1 + below(20), offset: below(30) - 15 }),
  hopping: ({ below, pick }) => ({ size: 1 + below(pick(12, 90)), slide: 1 + below(pick(2, 9)) }),
  session: ({ below }) => ({ gap: 1 + below(8) }),
  trailing: ({ below, pick }) => ({ size: 1 + below(pick(8, 80)) }),
  countWindow: ({ below, pick }) => ({ size: 1 + below(pick(5, 40)), slide: 1 + below(5) }),
  globalWindow: () => ({}),
};

function specOf(kind, random) {
  const hasTime = kind !== 'countWindow' && kind !== 'globalWindow';
  const window = { kind, ...WINDOWS[kind](random) };
  return { window, lateness: hasTime ? random.pick(0, 0, 3, 15) : 0, maxDelay: random.pick(0, 2, 10) };
}

/** Seeds take the triggers in turn, so that a few seeds try them all. */
function withTrigger(spec, seed, { below, pick }) {
  const count = { count: 1 + below(3) };
  const delay = { delay: pick(500, 1000, 2500) };
  const triggers = [{}, { early: count }, { early: delay }, { every: count }, { every: delay }];
  if (spec.window.kind !== 'globalWindow')
    triggers.push(
      { late: count },
      { late: delay },
      { early: count, late: delay },
      { early: delay, late: count },
    );
  const trigger = triggers[seed % triggers.length];
  const lateness = trigger.late ? pick(3, 15) : spec.lateness;
  return { ...spec, lateness, trigger, mode: pick('accumulating', 'discarding', 'retracting') };
}

async function checkAggregate(seed, spec, random) {
  const { window, lateness, maxDelay, trigger, mode } = spec;
  const aggregators = random.pick(...AGGREGATORS);
  const isKeyed = random.below(4) > 0;
  const records = recordsFrom(random).map((record) => (isKeyed ? record : { ...record, key: 'a' }));
  const pipeline = define((flow) => {
    const input = flow.input();
    const timed = input.eventTime(({ time }) => time, { maxDelay });
    const windowed = (isKeyed ? timed.keyBy(({ key }) => key) : timed).window(windowsOf(window), {
      allowedLateness: lateness,
      trigger,
      mode,
    });
    const rows = windowed.aggregate(aggregators, { name: 'subject' });
    const counts = rows.window(tumbling(7)).aggregate({ n: count() });
    return { records: input, rows, counts, late: windowed.late().map(({ id }) => id) };
  });
  const { rows, counts, late, stats } = await run(pipeline, records, ['rows', 'counts', 'late'], seed);

  const withWatermarks = stamped(records, maxDelay);
  const fields = [...(isKeyed ? ['key'] : []), 'start', 'end', 'pane', ...Object.keys(aggregators)];
  const expected = rowsOf(spec, withWatermarks).map((row) =>
    Object.fromEntries(Object.entries(row).filter(([field]) => fields.includes(field))),
  );
  const about = `seed ${seed}: ${JSON.stringify(spec)}`;
  const idsOnly = (row) => (row.best ? { ...row, best: row.best.map(({ id }) => id) } : row);
  expect(rows.map(idsOnly), about).toStrictEqual(expected);
  const lateIds = withWatermarks.filter((record) => isLate(spec, record)).map(({ id }) => id);
  expect([late, stats.late], about).toEqual([lateIds, lateIds.length]);
  // A row that came behind its watermark would be lost downstream, or give a closed window a second row.
  expect(
    counts.reduce((sum, { n }) => sum + n, 0),
    about,
  ).toBe(rows.length);
  expect(new Set(counts.map(({ end }) => end)).size, about).toBe(counts.length);
}

test.each(Object.keys(WINDOWS))('%s gives the rows and the late records of the model', async (kind) => {
  for (let seed = 0; seed < SEEDS; seed++) {
    const random = dice(seed);
    await checkAggregate(seed, specOf(kind, random), random);
  }
});

test.each(['tumbling', 'hopping', 'session', 'globalWindow'])(
  '%s with a trigger gives the panes of the model',
  async (kind) => {
    for (let seed = 0; seed < SEEDS; seed++) {
      const random = dice(seed * 31 + kind.length);
      await checkAggregate(seed, withTrigger(specOf(kind, random), seed + kind.length, random), random);
    }
  },
);

test.each(['tumbling', 'hopping', 'session'])(
  'a join in %s windows gives the pairs of the model',
  async (kind) => {
    for (let seed = 0; seed < SEEDS; seed++) {
      const random = dice(seed);
      const spec = { ...specOf(kind, random), type: random.pick('inner', 'left', 'right', 'full') };
      const records = recordsFrom(random, 40);
      const pipeline = define((flow) => {
        const input = flow.input();
        const timed = input.eventTime(({ time }) => time, { maxDelay: spec.maxDelay });
        const [lefts, rights] = [0, 1].map((n) =>
          timed.filter(({ side }) => side === n).keyBy(({ key }) => key),
        );
        const pairs = lefts.join(rights, (left, right, { start, end }) => [left?.id, right?.id, start, end], {
          window: windowsOf(spec.window),
          type: spec.type,
          allowedLateness: spec.lateness,
          name: 'subject',
        });
        return { records: input, pairs };
      });
      const { pairs, stats } = await run(pipeline, records, ['pairs'], seed);
      const withWatermarks = stamped(records, spec.maxDelay);
      const about = `seed ${seed}: ${JSON.stringify(spec)}`;
      expect(pairs, about).toEqual(pairsOf(spec, withWatermarks));
      expect(stats.late, about).toBe(withWatermarks.filter((record) => isLate(spec, record)).length);
    }
  },
);

test('a record stays out of the hopping windows that it is late for, while another partition holds them open', async () => {
  for (let seed = 0; seed < SEEDS; seed++) {
    const random = dice(seed);
    const window = WINDOWS.hopping(random);
    const all = recordsFrom(random, 80);
    const parts = [0, 1].map((n) => all.filter(({ side }) => side === n));
    const pipeline = define((flow) => {
      const [one, other] = parts.map((part) => flow.from(part).eventTime(({ time }) => time));
      const windowed = one.merge(other).window(hopping(window.size, window.slide));
      return { rows: windowed.aggregate({ times: toArray(({ time }) => time) }) };
    });
    const expected = new Map();
    for (const { time, watermark } of parts
      .flatMap((part) => stamped(part, 0))
      .sort((a, b) => a.time - b.time)) {
      for (const [start, end] of spansOf(window, time))
        if (end > watermark)
          expected.set(end, { start, end, times: [...(expected.get(end)?.times ?? []), time] });
    }
    const job = simulate(pipeline, undefined, { seed, threads: seed % 4 }).on('warning', () => {});
    expect(await job.drain('rows'), `seed ${seed}`).toEqual(
      [...expected.values()].sort((a, b) => a.end - b.end),
    );
  }
});
