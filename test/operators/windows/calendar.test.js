import { count, toArray, tumbling } from 'millrace';
import { expect, test } from 'vitest';
import { stamped } from './model.js';
import { define, dice, recordsFrom, run } from './trial.js';

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
const iso = (time) => new Date(time).toISOString().replace(':00.000', '');

async function rowsOf(windows, times, aggregators = { n: count() }) {
  const timed = (flow) => flow.from(times).eventTime((time) => time, { maxDelay: '36500d' });
  const pipeline = define((flow) => ({ rows: timed(flow).window(windows).aggregate(aggregators) }));
  return (await pipeline.collect(undefined, { threads: 0 })).rows;
}

test('in Berlin, 2026-03-29 has 23 hours and 2026-10-25 has 25', async () => {
  const hours = Array.from({ length: 365 * 24 }, (_, i) => Date.parse('2025-12-31T23:00Z') + i * HOUR_MS);
  const rows = await rowsOf(tumbling('1d', { timeZone: 'Europe/Berlin' }), hours);
  expect(rows).toHaveLength(365);
  expect(rows.filter(({ n }) => n !== 24).map(({ start, end, n }) => [iso(start), iso(end), n])).toEqual([
    ['2026-03-28T23:00Z', '2026-03-29T22:00Z', 23],
    ['2026-10-24T22:00Z', '2026-10-25T23:00Z', 25],
  ]);
});

test.each([
  ['1w', {}, '2026-01-04T23:59Z', '2025-12-29T00:00Z', '2026-01-05T00:00Z'],
  ['1w', { offset: '-1d' }, '2026-01-04T23:59Z', '2026-01-04T00:00Z', '2026-01-11T00:00Z'],
  ['1mo', {}, '1968-02-29T12:00Z', '1968-02-01T00:00Z', '1968-03-01T00:00Z'],
  ['3mo', { timeZone: 'Asia/Kolkata' }, '2026-06-30T18:30Z', '2026-06-30T18:30Z', '2026-09-30T18:30Z'],
  [
    '1d',
    { timeZone: 'Europe/Berlin', offset: '6h' },
    '2026-03-29T03:59Z',
    '2026-03-28T05:00Z',
    '2026-03-29T04:00Z',
  ],
  // 02:30 does not exist on the first of these days, and comes twice on the second.
  [
    '1d',
    { timeZone: 'Europe/Berlin', offset: '150m' },
    '2026-03-29T12:00Z',
    '2026-03-29T01:30Z',
    '2026-03-30T00:30Z',
  ],
  [
    '1d',
    { timeZone: 'Europe/Berlin', offset: '150m' },
    '2026-10-25T01:00Z',
    '2026-10-25T00:30Z',
    '2026-10-26T01:30Z',
  ],
])('tumbling(%j, %j) puts %s between %s and %s', async (size, options, time, start, end) => {
  const [row] = await rowsOf(tumbling(size, options), [time]);
  expect([iso(row.start), iso(row.end)]).toEqual([start, end]);
});

// Midnight has been skipped in Sao Paulo and repeated in Havana, and Apia left out 2011-12-30.
test.each(['America/Sao_Paulo', 'America/Havana', 'Pacific/Apia', 'Australia/Lord_Howe'])(
  'a day in %s holds just the times that have its date',
  async (timeZone) => {
    const { format } = new Intl.DateTimeFormat('en-CA', { timeZone });
    const { below } = dice(1);
    const times = Array.from({ length: 1500 }, () => Date.parse('2011-09-25') + below(110 * DAY_MS));
    const rows = await rowsOf(tumbling('1d', { timeZone }), times, { times: toArray() });
    expect(rows.flatMap((row) => row.times)).toHaveLength(times.length);
    for (const { start, end, times } of rows) {
      expect(new Set([start, end - 1, ...times].map(format)).size).toBe(1);
      expect([format(start - 1), format(end)]).not.toContain(format(start));
    }
  },
);

const berlinDate = new Intl.DateTimeFormat('en-CA', { timeZone: 'Europe/Berlin' }).format;
const mondayOf = (date) => iso(Date.parse(date) - ((new Date(date).getUTCDay() + 6) % 7) * DAY_MS);

test.each([
  ['1d', 5, berlinDate],
  ['1w', 19, (time) => mondayOf(berlinDate(time))],
  ['1mo', 67, (time) => berlinDate(time).slice(0, 7)],
])(
  'windows of %s hold the shuffled records of their dates, on 0 to 3 threads',
  async (size, hours, periodOf) => {
    const stepMs = hours * HOUR_MS;
    const maxDelay = 2 * stepMs;
    for (let seed = 0; seed < 4; seed++) {
      const records = recordsFrom(dice(seed)).map((record) => ({
        ...record,
        time: Date.parse('2026-03-27') + record.time * stepMs,
      }));
      const pipeline = define((flow) => {
        const input = flow.input();
        const rows = input
          .eventTime(({ time }) => time, { maxDelay })
          .keyBy(({ key }) => key)
          .window(tumbling(size, { timeZone: 'Europe/Berlin' }))
          .aggregate({ ids: toArray(({ id }) => id) }, { name: 'subject' });
        return { records: input, rows };
      });
      const expected = {};
      for (const { id, key, time, watermark } of stamped(records, maxDelay).sort((a, b) => a.time - b.time)) {
        if (watermark > time && periodOf(watermark) !== periodOf(time)) continue;
        const name = `${key} ${periodOf(time)}`;
        expected[name] = [...(expected[name] ?? []), id];
      }
      const { rows } = await run(pipeline, records, ['rows'], seed);
      const actual = rows.map(({ key, start, ids }) => [`${key} ${periodOf(start)}`, ids]);
      expect(actual.sort(), `seed ${seed}`).toEqual(Object.entries(expected).sort());
    }
  },
);
