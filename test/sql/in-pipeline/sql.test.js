import { count } from 'millrace';
import { sql } from 'millrace/sql';
import { expect, test } from 'vitest';
import { newFolder } from '../../durability/fixtures/folders.js';
import {
  collectHere,
  failureOf,
  range,
  refusalOf,
  runWith,
  seededRandom,
  started,
  statsOf,
} from '../../durability/fixtures/runs.js';
import { optionsFor, upheave } from '../../operators/tables/upheavals.js';
import { volumes } from './fixtures/volumes.js';

const SEEDS = range(Number(process.env.SEEDS ?? 2));
const sorted = (rows) => rows.map((row) => JSON.stringify(row)).sort();

/** A builder that has the input `t`. */
const over = (text, columns, options) => (flow) => {
  const input = flow.input();
  return { input, rows: sql(flow, text, { t: { from: input, columns } }, options) };
};

test.each(SEEDS)('queries of a stream and a table survive crashes and rescaling (seed %i)', async (seed) => {
  const random = seededRandom(seed);
  const job = await started((flow) => {
    const [sales, moves] = [flow.input(), flow.input()];
    const people = moves
      .keyBy(({ id }) => id)
      .latest({ deleteWhen: ({ boss }) => boss === null })
      .map(({ value }) => value);
    const inputs = {
      sales: { from: sales, columns: { id: 'int', amount: 'int' } },
      people: { from: people, columns: { id: 'int', boss: 'int' } },
    };
    const totals = 'SELECT boss, sum(amount)::int AS total FROM sales JOIN people USING (id) GROUP BY boss';
    const team =
      'WITH RECURSIVE r(n) AS (VALUES (0) UNION SELECT id FROM r JOIN people ON boss = n) SELECT n FROM r';
    const bosses = sql(flow, 'SELECT boss FROM people', inputs);
    return {
      ...{ sales, moves, bosses },
      totals: sql(flow, totals, inputs, { name: 'totals' }),
      team: sql(flow, team, inputs),
      counted: bosses.aggregate({ people: count() }),
    };
  }, optionsFor(seed));
  const [sales, bosses] = [[], new Map()];
  for (const _ of range(4)) {
    const moves = range(random(8)).map(() => ({ id: random(9), boss: random(5) ? random(5) : null }));
    const sold = range(random(30)).map(() => ({ id: random(9), amount: random(9) }));
    for (const { id, boss } of moves) bosses[boss === null ? 'delete' : 'set'](id, boss);
    sales.push(...sold);
    await Promise.all([job.inputs.moves.sendAll(moves), job.inputs.sales.sendAll(sold)]);
    await upheave(job, random, 'totals');
    await job.flush();
    const [totals, team] = [new Map(), new Set([0])];
    for (const { id, amount } of sales)
      if (bosses.has(id)) totals.set(bosses.get(id), (totals.get(bosses.get(id)) ?? 0) + amount);
    for (const member of team) for (const [id, boss] of bosses) if (boss === member) team.add(id);
    const shown = async (name) => sorted(await job.views[name].rows());
    expect(await shown('totals')).toEqual(sorted([...totals].map(([boss, total]) => ({ boss, total }))));
    expect(await shown('team')).toEqual(sorted([...team].map((n) => ({ n }))));
    expect(await shown('bosses')).toEqual(sorted([...bosses.values()].map((boss) => ({ boss }))));
    expect(await shown('counted')).toEqual(sorted([{ people: bosses.size }]));
  }
  await job.stop();
});

test.each(SEEDS)('a watermark closes windows, and late records are counted (seed %i)', async (seed) => {
  const random = seededRandom(seed);
  const text = `SELECT window_start AS start, count(*) AS n FROM TUMBLE(t, at, INTERVAL '1 second')
    GROUP BY window_start EMIT ON WINDOW CLOSE`;
  const job = await started((flow) => {
    const input = flow.input();
    const from = input.eventTime(({ at }) => at, { maxDelay: 500 });
    const t = { from, columns: { at: 'timestamp' }, watermark: 'at' };
    return { input, windows: sql(flow, text, { t }, { name: 'windows' }) };
  }, optionsFor(seed));
  const counts = new Map();
  let [watermark, late] = [-Infinity, 0];
  for (const round of range(6)) {
    const records = range(random(20)).map(() => ({ at: 700 * round + 100 * random(12) }));
    for (const { at } of records) {
      if (at < watermark) late++;
      else counts.set(at - (at % 1000), (counts.get(at - (at % 1000)) ?? 0n) + 1n);
      watermark = Math.max(watermark, at - 500);
    }
    await job.inputs.input.sendAll(records);
    await upheave(job, random, 'windows');
    await job.flush();
    const closed = [...counts].filter(([start]) => start + 1000 <= watermark).sort(([a], [b]) => a - b);
    expect(await job.views.windows.rows()).toEqual(
      closed.map(([start, n]) => ({ start: new Date(start), n })),
    );
  }
  expect(await job.views.windows.get(1000)).toEqual({ start: new Date(1000), n: counts.get(1000) });
  expect(statsOf(job, 'windows/input t').late).toBe(late);
  await job.stop();
});

test('the end of a source closes every window, and values come as a database gives them', async () => {
  const records = [{ at: 5, price: 1.005, tags: 'new' }, { at: 7, price: '2', tags: { a: 1 } }, { at: 20 }];
  const { rows } = await collectHere((flow) => {
    const from = flow.from(records).eventTime(({ at }) => at);
    const t = { from, columns: { at: 'bigint', price: 'numeric(5, 2)', tags: 'jsonb' }, watermark: 'at' };
    const text =
      'SELECT at, tags, lead(price) OVER (ORDER BY at) AS next, price FROM t EMIT ON WINDOW CLOSE;';
    return { rows: sql(flow, text, { t }) };
  });
  expect(rows).toEqual([
    { at: 5n, tags: 'new', next: '2.00', price: '1.01' },
    { at: 7n, tags: { a: 1 }, next: null, price: '2.00' },
    { at: 20n, tags: null, next: null, price: null },
  ]);
});

test('an aggregate of no records has its row, which is not counted again after a restart', async () => {
  const stateDir = newFolder();
  const build = over('SELECT count(*)::int AS n FROM (SELECT n FROM t UNION ALL VALUES (1)) u', { n: 'int' });
  const job = await started(build, { stateDir });
  expect(await job.views.rows.get(null)).toEqual({ n: 1 });
  await job.stop();
  expect(await runWith(build, [{ n: 5 }], { stateDir, threads: 3 })).toEqual({ rows: [{ n: 2 }] });
});

test.each([undefined, 'best'])('state fits only the query that made it (name: %s)', async (name) => {
  const stateDir = newFolder();
  const query = (text) => over(text, { n: 'int' }, { name });
  await runWith(query('SELECT max(n) AS n FROM t'), [{ n: 5 }], { stateDir });
  const same = await runWith(query('select MAX(n) as n\nfrom t'), [{ n: 3 }], { stateDir });
  expect(same).toEqual({ rows: [{ n: 5 }] });
  const error = await refusalOf(query('SELECT min(n) AS n FROM t'), { stateDir });
  expect(error).toMatchObject({
    code: 'STATE_MISMATCH',
    message: expect.stringContaining('its query changed'),
  });
});

test('a bad record and a row that fails are treated as onError says', async () => {
  const build = (onError, records) => (flow) => {
    const t = { from: flow.from(records), columns: { n: 'int' } };
    const text = 'SELECT 6 / n AS a, 6 / (count(*)::int - 2) AS b FROM t WHERE 6 / n > 0 GROUP BY n';
    return { rows: sql(flow, text, { t }, { onError }), letters: flow.deadLetters };
  };
  const records = [{ n: 2 }, { n: 0 }, { n: 'many' }, 7, { n: 3 }, { n: 3 }];
  const { rows, letters } = await collectHere(build('skip', records));
  expect(rows).toEqual([{ a: 3, b: -6 }]);
  expect(letters.map(({ error }) => error.message).sort()).toEqual(
    [/division by zero/, /division by zero/, /column "n": .*"many"/, /must be an object, got 7/].map(
      (pattern) => expect.stringMatching(pattern),
    ),
  );
  const error = await failureOf(collectHere(build('fail', [{ n: 0 }])));
  expect(error).toMatchObject({
    code: 'OPERATOR_FAILED',
    message: expect.stringContaining('division by zero'),
  });
});

test.each([
  ['SELECT m FROM t', {}, /line 1, column 8: column "m" does not exist/],
  ['SELECT n FROM ts', {}, /relation "ts" does not exist/],
  ['SELECT n, n FROM t', {}, /"n" is named twice/],
  ['SELECT n FROM t EMIT ON WINDOW CLOSE', {}, /needs a watermark/],
  ['SELECT n FROM t', { columns: { n: 'integr' } }, /input "t": columns.n: type "integr" does not exist/],
  ['SELECT n FROM t', { from: [] }, /from must be a stream or a table/],
  ['SELECT n FROM t', { watermark: 'm' }, /watermark must be 'n'/],
  ['SELECT n FROM t', { watermark: 'n' }, /watermark needs a stream with eventTime/],
  ['SELECT n FROM t', { columns: { n: 'text' }, watermark: 'n' }, /must name a timestamp/],
])('%s with %j is refused', async (text, input, message) => {
  const build = (flow) => ({
    rows: sql(flow, text, { t: { from: flow.from([]), columns: { n: 'int' }, ...input } }),
  });
  expect((await failureOf(collectHere(build))).message).toMatch(message);
});

test('it runs on threads, and goes on from a stateDir on others', async () => {
  const stateDir = newFolder();
  const run = async (threads, trades) => {
    const job = await volumes.start(undefined, { threads, stateDir });
    await job.inputs.input.sendAll(trades);
    await job.stop();
    return [await job.views.volumes.get(7), await job.views.reach.rows()];
  };
  const chain = (from) => range(50).map((i) => ({ symbol: from + i, size: from + i + 1 }));
  expect(await run(0, chain(0))).toEqual([{ symbol: 7, volume: 16 }, [{ nodes: 51 }]]);
  expect(await run(2, [...chain(50), { symbol: 7, size: 1 }])).toEqual([
    { symbol: 7, volume: 18 },
    [{ nodes: 101 }],
  ]);
});
