import { count, sum } from 'millrace';
import { expect, test } from 'vitest';
import { range, readAll, simulated } from './fixtures/jobs.js';

function billing(options) {
  return simulated((flow) => {
    const orders = flow.input();
    const spent = sum(([, amount]) => amount);
    return {
      orders,
      totals: orders.keyBy(([customer]) => customer).aggregate({ spent }),
      overall: orders.keyBy(() => null).aggregate({ spent, n: count() }),
    };
  }, options);
}

async function order(job, ...orders) {
  await job.inputs.orders.sendAll(orders);
  await job.flush();
}

test('after a flush a view has a row for each key, in key order, found by value', async () => {
  const job = billing();
  await order(job, ['bob', 1], [['a', 1n], 5], ['ada', 2], ['bob', 3]);
  expect(await job.views.totals.get('bob')).toEqual({ key: 'bob', spent: 4 });
  expect(await job.views.totals.get(['a', 1n])).toEqual({ key: ['a', 1n], spent: 5 });
  expect(await job.views.totals.get('eve')).toBeUndefined();
  expect((await job.views.totals.rows()).map(({ key }) => key)).toEqual(['ada', 'bob', ['a', 1n]]);
});

test('changes() gives the current rows, then each update as a row that leaves and one that enters', async () => {
  const job = billing();
  await order(job, ['ada', 1]);
  const changes = readAll(job.views.totals.changes());
  await order(job, ['ada', 2]);
  await order(job, ['ada', 0]);
  await order(job, ['bob', 7]);
  await job.stop();
  expect(await changes).toEqual([
    { row: { key: 'ada', spent: 1 }, weight: 1, epoch: 1 },
    { row: { key: 'ada', spent: 1 }, weight: -1, epoch: 2 },
    { row: { key: 'ada', spent: 3 }, weight: 1, epoch: 2 },
    { row: { key: 'bob', spent: 7 }, weight: 1, epoch: 4 },
  ]);
});

test('a reader of changes that falls far behind skips ahead, and still arrives at the rows', async () => {
  const job = billing({ threads: 0, [Symbol.for('millrace.tuning')]: { maxBlockRecords: () => 512 } });
  const changes = job.views.totals.changes();
  for (const _ of range(30)) await order(job, ...range(200).map((key) => [key, 1]));
  await job.stop();
  const rows = new Map();
  const seen = await readAll(changes);
  for (const { row, weight } of seen) {
    expect(rows.get(row.key)).toEqual(weight < 0 ? row : undefined);
    rows.set(row.key, weight > 0 ? row : undefined);
  }
  expect(seen.length).toBeLessThan(5000);
  expect([...rows.values()].sort((a, b) => a.key - b.key)).toEqual(await job.views.totals.rows());
});

test.each(range(4))(
  'snapshots agree across views and never change, through crashes (seed %i)',
  async (seed) => {
    const job = billing({ seed, threads: 3 });
    const taken = [];
    job.on('commit', () => taken.push(job.snapshot().then(async (at) => [at, await at.views.totals.rows()])));
    for (const round of range(4)) {
      await job.inputs.orders.sendAll(range(20).map((n) => [n % (round + 3), 1]));
      await Promise.all([job.flush(), job.crash({ thread: 1 + (round % 3) })]);
    }
    for (const [{ views }, rowsThen] of await Promise.all(taken)) {
      expect(await views.totals.rows()).toEqual(rowsThen);
      expect((await views.overall.get(null)).spent).toBe(
        rowsThen.reduce((total, row) => total + row.spent, 0),
      );
    }
    expect(await job.views.overall.get(null)).toEqual({ key: null, spent: 80, n: 80 });
  },
);
