import { statSync } from 'node:fs';
import { join } from 'node:path';
import { max, sum, toArray } from 'millrace';
import { describe, expect, test } from 'vitest';
import { namesIn, newFolder } from '../../durability/fixtures/folders.js';
import { range, runWith, started, TUNING } from '../../durability/fixtures/runs.js';
import { number, pair, tableOf, withTable } from './small-table.js';

describe('with a stateDir', () => {
  const RECORDS = [
    ['a', 1],
    ['b', 2],
    ['c', 3],
  ];

  test('a restart adds no change, and tables that a new program adds are filled', async () => {
    const stateDir = newFolder();
    const old = (table) => ({ changes: table.top(2, number, { name: 'best' }).changes({ name: 'log' }) });
    expect((await runWith(withTable(old), RECORDS, { stateDir })).changes).toHaveLength(2);
    const added = (table) => ({ ...old(table), all: table.aggregate({ total: sum(number) }) });
    expect(await runWith(withTable(added), [], { stateDir, threads: 3 })).toEqual({
      changes: [],
      all: [{ total: 6 }],
    });
  });

  test('a lookup as of a time warns if it has missed the versions so far', async () => {
    const stateDir = newFolder();
    const added = (flow) => {
      const input = flow.input();
      const table = tableOf(input, { name: 'rows' });
      return { input, found: input.lookup(table, () => 'a', pair, { asOf: true, name: 'find' }) };
    };
    await runWith(
      withTable(() => ({})),
      RECORDS,
      { stateDir },
    );
    for (const warnings of [[{ code: 'STATE_MISMATCH', operator: 'find' }], []]) {
      const job = await started(added, { stateDir });
      await job.stop();
      expect(job.seen.warning).toMatchObject(warnings);
    }
  });

  test('the state does not grow as keys come and go', async () => {
    const stateDir = newFolder();
    const build = (flow) => {
      const input = flow.input();
      const timed = input.eventTime(({ time }) => time).map(({ record }) => record);
      const table = tableOf(timed);
      const aggregators = { most: max(number), all: toArray() };
      return {
        input,
        groups: table.groupBy(number).aggregate(aggregators),
        best: table.groupBy(number).top(1, number),
        joined: table.join(table, pair, { on: number, type: 'full' }).changes().live(),
        newest: timed.lookup(table, ([key]) => key, pair).live(),
        old: timed.lookup(table, ([key]) => key, pair, { asOf: true }).live(),
      };
    };
    const compaction = { slackBytes: 0, pageEntries: 1000 };
    const job = await started(build, {
      stateDir,
      threads: 0,
      [TUNING]: { compaction, maxBlockRecords: () => 64 },
    });
    const sizes = [];
    for (const round of range(16)) {
      const keys = range(20).map((n) => 1000 + 20 * round + n);
      const records = keys.flatMap((key) => [[key, key], [key - 20]]);
      await job.inputs.input.sendAll(records.map((record) => ({ record, time: 2e12 + 1000 * round })));
      await job.flush();
      sizes.push(
        namesIn(stateDir, /^state/).reduce((total, log) => total + statSync(join(stateDir, log)).size, 0),
      );
    }
    expect(Math.max(...sizes.slice(10))).toBeLessThan(1.3 * Math.max(...sizes.slice(0, 6)));
  });

  test('tables follow callbacks that have changed, and rows whose state was dropped', async () => {
    const stateDir = newFolder();
    const program = (factor, name) => (flow) => {
      const input = flow.input();
      const table = tableOf(input, { name });
      const scaled = (row) => factor * number(row);
      return {
        input,
        all: table.aggregate({ total: sum(scaled) }, { name: 'all' }),
        best: table.top(Math.abs(factor), scaled, { name: 'best' }).map(number),
        byKey: table.join(table, scaled, { name: 'byKey' }),
        byOther: table.join(table, scaled, { name: 'byOther', on: () => 'a' }),
      };
    };
    await runWith(program(1, 'rows'), RECORDS, { stateDir });
    expect(await runWith(program(-2, 'rows'), [], { stateDir })).toEqual({
      all: [{ total: -12 }],
      best: [1, 2],
      byKey: [-2, -4, -6],
      byOther: [-2, -4, -6],
    });
    expect(await runWith(program(1, 'fresh'), [['d', 4]], { stateDir, dropState: ['rows'] })).toEqual({
      all: [{ total: 4 }],
      best: [4],
      byKey: [4],
      byOther: [],
    });
  });
});
