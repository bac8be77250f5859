import { aggregator, avg, count, countDistinct, max, min, stddev, sum, toArray, topK } from 'millrace';
import { expect, test } from 'vitest';
import { range, readAll, seededRandom, started, statsOf } from '../../durability/fixtures/runs.js';
import * as model from './model.js';
import { optionsFor, upheave } from './upheavals.js';

const SEEDS = range(Number(process.env.SEEDS ?? 4));
const DELAY_MS = 3000;
const TYPES = ['inner', 'left', 'right', 'full'];

const amount = (row) => row.value.amount;
const team = (row) => row.value.team;
const pair = (left, right) => ({ left, right });

const latestOf = (stream, options, maxDelay = DELAY_MS) =>
  stream
    .eventTime((record) => record.time, { maxDelay })
    .keyBy((record) => record.id)
    .latest({ deleteWhen: (record) => record.gone, ...options });

/** Gives upserts and deletions, shuffled by up to `DELAY_MS`. */
function recordMaker(random, ids) {
  let now = 0;
  return () => {
    now += 100 * random(3);
    const [id, time, gone] = [random(ids), now - 100 * random(DELAY_MS / 100), random(4) === 0];
    return { id, time, gone, team: random(5), amount: random(8) === 0 ? null : random(12) - 4 };
  };
}

/** Sends rounds of records to two tables, and compares every view with the model after each. */
async function checkViews(seed, build, expected) {
  const random = seededRandom(seed);
  const job = await started((flow) => {
    const [a, b] = [flow.input(), flow.input()];
    return { a, b, ...build(latestOf(a, { name: 'a-rows' }), latestOf(b)) };
  }, optionsFor(seed));
  const ids = seed % 5 === 0 ? 70 : 9;
  const makers = { a: recordMaker(random, ids), b: recordMaker(random, 6) };
  const sent = { a: [], b: [] };
  for (const _ of range(4)) {
    for (const [input, make] of Object.entries(makers)) {
      const records = range(random(input === 'a' ? 2 * ids : 8)).map(make);
      sent[input].push(...records);
      await job.inputs[input].sendAll(records);
    }
    await upheave(job, random, 'a-rows');
    await job.flush();
    const views = {};
    for (const [name, view] of Object.entries(job.views)) views[name] = await view.rows();
    expect(views).toEqual(expected(model.latest(sent.a), model.latest(sent.b)));
  }
  await job.stop();
}

test.each(SEEDS)('aggregates and tops are those of the rows that are left (seed %i)', async (seed) => {
  const isOdd = (row) => Math.abs(amount(row) % 2);
  const aggregators = {
    n: count(),
    total: sum(amount),
    mean: avg(amount),
    spread: stddev(amount),
    least: min(amount),
    most: max(amount),
    kinds: countDistinct(amount),
    best: topK(2, amount),
    ids: toArray((row) => row.key),
    odd: aggregator({ init: () => 0, add: (n, row) => n + isOdd(row), remove: (n, row) => n - isOdd(row) }),
  };
  await checkViews(
    seed,
    (a) => ({
      rows: a,
      positive: a.filter((row) => amount(row) > 0).map(amount),
      teams: a.groupBy(team).aggregate(aggregators),
      all: a.aggregate(aggregators),
      best: a.top(3, amount).map((row) => row.key),
      bestOfTeam: a.groupBy(team).top(2, amount),
    }),
    (a) => {
      const rows = model.rowsOf(a);
      const teams = model.groups(rows, team);
      return {
        rows,
        positive: rows.map(amount).filter((each) => each > 0),
        teams: teams.map(([key, members]) => ({ key, ...model.summary(members, amount) })),
        all: [model.summary(rows, amount)],
        best: model.top(rows, 3, amount).map((row) => row.key),
        bestOfTeam: teams.flatMap(([, members]) => model.top(members, 2, amount)),
      };
    },
  );
});

test.each(SEEDS)('joins of tables are those of their newest rows (seed %i)', async (seed) => {
  const type = TYPES[(seed + (seed >> 3)) % 4];
  const other = TYPES[(seed + 2) % 4];
  await checkViews(
    seed,
    (a, b) => ({
      byKey: a.join(b, pair, { type }),
      byTeam: a.join(b, pair, { type, on: team }),
      self: a.join(a, pair, { type: other, on: team }),
    }),
    (a, b) => ({
      byKey: model.rowsOf(model.join(a, b, pair, type)),
      byTeam: model.rowsOf(model.join(a, b, pair, type, team)),
      self: model.rowsOf(model.join(a, a, pair, other, team)),
    }),
  );
});

test.each(SEEDS)('changes add up to their table, and give it back (seed %i)', async (seed) => {
  const keyOf = (row) => `${row.key}`.padStart(2);
  await checkViews(
    seed,
    (a) => {
      const changes = a.groupBy(team).top(2, amount).changes();
      const weights = changes.keyBy(({ row }) => row.key).aggregate({ weight: sum((each) => each.weight) });
      return {
        again: changes.toTable(keyOf),
        weights: weights.filter((row) => row.weight !== 0),
      };
    },
    (a) => {
      const rows = model
        .groups(model.rowsOf(a), team)
        .flatMap(([, members]) => model.top(members, 2, amount))
        .sort((x, y) => x.key - y.key);
      return { again: rows, weights: rows.map(({ key }) => ({ key, weight: 1 })) };
    },
  );
});

test.each(SEEDS)('a lookup finds the newest row that was committed (seed %i)', async (seed) => {
  const random = seededRandom(seed);
  const job = await started((flow) => {
    const [updates, ids] = [flow.input(), flow.input()];
    return { updates, ids, found: ids.lookup(latestOf(updates), (id) => id, pair, { name: 'find' }) };
  }, optionsFor(seed));
  const reading = readAll(job.outputs.found);
  const [make, sent, expected] = [recordMaker(random, 9), [], []];
  for (const _ of range(4)) {
    const [updates, ids] = [range(10).map(make), range(10).map(() => random(10))];
    sent.push(...updates);
    await job.inputs.updates.sendAll(updates);
    await job.flush();
    await job.inputs.ids.sendAll(ids);
    await upheave(job, random, 'find');
    await job.flush();
    expected.push(...ids.map((id) => pair(id, model.latest(sent).get(id))));
  }
  await job.stop();
  expect(await reading).toEqual(expected);
});

test.each(SEEDS)('a lookup as of a time finds the row of that time (seed %i)', async (seed) => {
  const random = seededRandom(seed);
  const [maxDelay, allowedLateness, ttl] = [1500, 700 * random(2), [Infinity, 1200][random(2)]];
  const job = await started((flow) => {
    const [updates, asks] = [flow.input(), flow.input()];
    const table = latestOf(updates, { ttl }, maxDelay).filter((row) => team(row) > 0);
    const found = asks
      .eventTime((ask) => ask.time, { maxDelay })
      .lookup(
        table,
        (ask) => ask.id,
        (record, row) => ({ record, row }),
        { asOf: true, allowedLateness, name: 'find' },
      );
    return { updates, asks, found };
  }, optionsFor(seed));
  const reading = readAll(job.outputs.found);
  const makers = { updates: recordMaker(random, 4), asks: recordMaker(random, 4) };
  const sent = { updates: [], asks: [] };
  for (const _ of range(6)) {
    const input = random(2) ? 'updates' : 'asks';
    const records = range(30).map(makers[input]);
    sent[input].push(...records);
    await job.inputs[input].sendAll(records);
    await upheave(job, random, 'find');
  }
  await job.stop({ windows: 'emit' });

  const [updates, asks] = Object.values(sent).map((each) => model.onTime(each, maxDelay + allowedLateness));
  const versions = updates.map((update) => (update.team > 0 ? update : { ...update, gone: true }));
  expect(await reading).toEqual(model.lookupAsOf(asks, versions, ttl));
  expect(statsOf(job, 'find').late).toBe(180 - updates.length - asks.length);
});
