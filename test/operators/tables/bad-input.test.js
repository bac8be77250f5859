import { aggregator, count, first, pipeline, sum } from 'millrace';
import { describe, expect, test } from 'vitest';
import { collectHere, failureOf } from '../../durability/fixtures/runs.js';
import { number, pair, tableOf, viewOf } from './small-table.js';

describe("with onError: 'skip'", () => {
  const checked = (row) => {
    if (number(row) < 0) throw new RangeError('negative');
    return number(row);
  };
  const listed = (remove) =>
    aggregator({
      init: () => [],
      add(keys, row) {
        keys.push(row.key);
        checked(row);
      },
      remove: remove ?? ((keys, row) => keys.toSpliced(keys.indexOf(row.key), 1)),
    });

  test.each(
    Object.entries({
      filter: (table) => table.filter(checked),
      map: (table) => table.map(checked),
      top: (table) => table.top(5, checked),
      groupBy: (table) => table.groupBy(checked).aggregate({ n: count() }),
      selector: (table) => table.aggregate({ n: count(), total: sum(checked) }),
      add: (table) => table.aggregate({ n: count(), keys: listed() }),
      result: (table) =>
        table
          .groupBy((row) => row.key)
          .aggregate({
            it: aggregator({ init: () => null, add: (_, row) => row, remove: () => null, result: checked }),
          }),
      combine: (table) => table.join(table, checked),
      on: (table) => table.join(table, pair, { type: 'left', on: checked }),
    }),
  )('a row on which %s throws is left out, until it changes again', async (_, build) => {
    const { job, after } = await viewOf(build, { onError: 'skip' });
    const withoutIt = await after(['a', 1]);
    const withIt = await after(['b', 2]);
    expect(await after(['b', -2])).toEqual(withoutIt);
    expect(await after(['b', 2])).toEqual(withIt);
    expect(job.seen['dead-letter']).toMatchObject([{ error: { message: 'negative' } }]);
  });

  test('a remove that throws fails the job', async () => {
    const keys = listed(() => checked({ value: ['', -1] }));
    const { job, after } = await viewOf((table) => table.aggregate({ keys }, { name: 'list' }), {
      onError: 'skip',
      restart: { maxRestarts: 0 },
    });
    await after(['a', 1]);
    await job.inputs.input.send(['a']);
    expect(await failureOf(job.done)).toMatchObject({ operator: 'list', record: { key: 'a' } });
  });
});

const name = 'mine';
const asOf = { name, asOf: true };

test.each([
  [
    'aggregate "mine": the aggregator "x" has no remove',
    (table) => table.aggregate({ x: aggregator({ init: () => 0, add: (n) => n }) }, { name }),
  ],
  [
    'aggregate "mine": the aggregator "x" is first()',
    (table) => table.groupBy(number).aggregate({ x: first() }, { name }),
  ],
  ['top "mine": its first argument must be a whole number of 1', (table) => table.top(0, number, { name })],
  ['join "mine": its first argument must be a table', (table, stream) => table.join(stream, pair, { name })],
  ['join "mine": type must be one of', (table) => table.join(table, pair, { name, type: 'outer' })],
  ['latest "mine": ttl must be a duration above 0', (_, stream) => tableOf(stream, { name, ttl: -1 })],
  [
    'latest "mine": deleteWhen must be a function',
    (_, stream) => tableOf(stream, { name, deleteWhen: true }),
  ],
  [
    'lookup "mine": its first argument must be a table',
    (_, stream) => stream.lookup(stream, number, pair, { name }),
  ],
  [
    'lookup "mine": asOf needs a table with versions in time, which that of top "best" has not',
    (table, stream) => stream.lookup(table.top(1, number, { name: 'best' }).map(number), number, pair, asOf),
  ],
  [
    'the table has no eventTime',
    (table, stream) => stream.eventTime(number).lookup(table, number, pair, asOf),
  ],
  [
    'lookup "mine": allowedLateness needs { asOf: true }',
    (table, stream) => stream.lookup(table, number, pair, { name, allowedLateness: 1 }),
  ],
])('a plan is refused with: %s', (message, build) => {
  const refused = pipeline(import.meta.url, (flow) => {
    const stream = flow.from([]);
    return { result: build(tableOf(stream), stream) };
  });
  expect(() => refused.plan()).toThrow(message);
});

test.each([
  ["a table's row can't be undefined", (stream) => tableOf(stream).map((row) => row.missing)],
  ['a change must be { row, weight }', (stream) => stream.toTable(number)],
  ['top needs a number', (stream) => tableOf(stream).top(1, () => 'high')],
])('a bad record is named: %s', async (message, build) => {
  const collecting = collectHere((flow) => ({ result: build(flow.from([['a', 1]])) }), { onError: 'fail' });
  expect(await failureOf(collecting)).toMatchObject({
    code: 'BAD_RECORD',
    message: expect.stringContaining(message),
  });
});
