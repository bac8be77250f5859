import { avg, count, max, stddev, sum, toArray, tumbling } from 'millrace';
import { describe, expect, test } from 'vitest';
import { collectHere, range, readAll, runWith, started } from '../../durability/fixtures/runs.js';
import { number, pair, tableOf, viewOf, withTable } from './small-table.js';

describe('a view', () => {
  test("shows the next largest when the row that holds a group's maximum is deleted", async () => {
    const { after } = await viewOf((table) => table.groupBy(() => 'all').aggregate({ most: max(number) }));
    expect(await after(['a', 5], ['b', 9], ['c', 9])).toEqual([{ key: 'all', most: 9 }]);
    expect(await after(['b'])).toEqual([{ key: 'all', most: 9 }]);
    expect(await after(['c'])).toEqual([{ key: 'all', most: 5 }]);
  });

  test('lets the fourth in when a row falls out of a top 3', async () => {
    const { job, after } = await viewOf((table) => table.top(3, number).map((row) => row.value.join('')));
    expect(await after(['a', 1], ['b', 7], ['c', 9], ['d', 7])).toEqual(['c9', 'b7', 'd7']);
    const before = await job.snapshot();
    const changes = readAll(job.views.view.changes());
    expect(await after(['c', 0])).toEqual(['b7', 'd7', 'a1']);
    expect([await job.views.view.get('a'), await job.views.view.get('c')]).toEqual(['a1', undefined]);
    expect(await before.views.view.rows()).toEqual(['c9', 'b7', 'd7']);
    await job.stop();
    expect((await changes).map(({ row, weight }) => `${weight} ${row}`).slice(3)).toEqual(['-1 c9', '1 a1']);
  });

  test('loses a group with its last row', async () => {
    const { after } = await viewOf((table) => table.groupBy(number).aggregate({ n: count() }));
    expect(await after(['a', 1], ['b', 2])).toHaveLength(2);
    expect(await after(['a'])).toEqual([{ key: 2, n: 1 }]);
  });

  test('shows a global count of 0 before the first row and after the last', async () => {
    const { job, after } = await viewOf((table) => table.aggregate({ n: count(), most: max(number) }));
    expect(await job.views.view.rows()).toEqual([{ n: 0, most: null }]);
    expect(await after(['a', 1])).toEqual([{ n: 1, most: 1 }]);
    await after(['a']);
    expect(await job.views.view.get(null)).toEqual({ n: 0, most: null });
  });

  test('agrees with the others at every commit', async () => {
    const build = (table) => {
      const total = table.aggregate({ total: sum(number) });
      return { table, shares: table.join(total, (row, all) => all.total - number(row), { on: () => null }) };
    };
    const job = await started(withTable(build), { seed: 2, threads: 3 });
    const taken = [];
    job.on('commit', () => taken.push(job.snapshot()));
    for (const round of range(3)) {
      await job.inputs.input.sendAll(range(20).map((n) => [n % (round + 3), n]));
      await Promise.all([job.flush(), job.crash({ thread: 1 })]);
    }
    for (const { views } of await Promise.all(taken)) {
      const numbers = (await views.table.rows()).map(number);
      expect(await views.shares.rows()).toEqual(numbers.map((own) => numbers.reduce((a, b) => a + b) - own));
    }
  });
});

test.each([1e20, Infinity, -Infinity, Number.MAX_VALUE, 5e-324, 0.1])(
  '%d leaves no trace in a sum',
  async (big) => {
    const aggregators = { total: sum(number), mean: avg(number), spread: stddev(number) };
    const { after } = await viewOf((table) => table.aggregate(aggregators), { threads: 0 });
    expect(await after(['x', big])).toEqual([{ total: big, mean: big, spread: null }]);
    await after(['a', 1], ['b', 2], ['c', 3], ['y', big]);
    expect(await after(['x'], ['y'])).toEqual([{ total: 6, mean: 2, spread: 1 }]);
  },
);

test('latest forgets a key after its ttl, and what reads it follows', async () => {
  const job = await started((flow) => {
    const input = flow.input();
    return { input, all: tableOf(input, { ttl: '1m' }).aggregate({ keys: toArray((row) => row.key) }) };
  });
  for (const key of ['a', 'b']) {
    await job.inputs.input.send([key, 1]);
    await job.advance('40s');
  }
  expect(await job.views.all.rows()).toEqual([{ keys: ['b'] }]);
});

test('changes are the net effect of each commit, in the time of the clock', async () => {
  const job = await started((flow) => {
    const input = flow.input();
    const changes = tableOf(input.eventTime(() => 2e12))
      .map(number)
      .changes();
    return { input, changes, perMinute: changes.window(tumbling('1m')).aggregate({ n: count() }) };
  });
  for (const record of [['a', 1], ['a', 1], ['a', 2], ['b']]) {
    await job.inputs.input.send(record);
    await job.flush();
  }
  await job.advance('1m');
  expect((await job.drain('changes')).map(({ row, weight }) => row * weight)).toEqual([1, -1, 2]);
  expect(await job.drain('perMinute')).toEqual([{ start: 0, end: 60_000, n: 3 }]);
});

test.each(range(4))('the changes of the last commit reach a window (seed %i)', async (seed) => {
  const build = (table) => ({ n: table.changes().window(tumbling('1d')).aggregate({ n: count() }) });
  const { n } = await runWith(
    withTable(build),
    range(50).map((key) => [key, 1]),
    { seed },
  );
  expect(n).toMatchObject([{ n: 50 }]);
});

describe('a lookup', () => {
  test("passes on its stream's time and lateness, while the table's stands still", async () => {
    const job = await started(
      (flow) => {
        const [input, times] = [flow.input(), flow.input()];
        const windowed = times
          .eventTime((time) => time)
          .lookup(
            tableOf(input),
            () => 'a',
            (time) => time,
          )
          .window(tumbling(10));
        return { input, times, rows: windowed.aggregate({ times: toArray() }), late: windowed.late() };
      },
      { now: 1e6 },
    );
    await job.inputs.times.sendAll([1, 12, 8, 15]);
    await job.advance('1h');
    expect(await job.drain('rows')).toEqual([{ start: 0, end: 10, times: [1] }]);
    expect(await job.drain('late')).toEqual([8]);
  });

  test('meets all of a bounded table', async () => {
    const { found } = await collectHere((flow) => {
      const table = tableOf(flow.from(range(500).map((key) => [key, key])));
      return {
        found: flow.from([499, 0, -1]).lookup(
          table,
          (key) => key,
          (_, row) => row && number(row),
        ),
      };
    });
    expect(found).toEqual([499, 0, undefined]);
  });

  test("as of a time waits for the table's watermark", async () => {
    const job = await started((flow) => {
      const [input, times] = [flow.input(), flow.input()];
      const table = tableOf(input.eventTime(([, time]) => time)).map(number);
      const found = times.eventTime((time) => time).lookup(table, () => 'a', pair, { asOf: true });
      return { input, times, found };
    });
    await job.inputs.times.sendAll([5, 20, 99]);
    await job.inputs.input.sendAll([
      ['a', 3],
      ['a', 20],
    ]);
    expect(await job.drain('found')).toEqual([pair(5, 3)]);
    await job.inputs.input.send(['b', 21]);
    expect(await job.drain('found')).toEqual([pair(20, 20)]);
  });
});
