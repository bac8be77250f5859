import fc from 'fast-check';
import { expect, test } from 'vitest';
import { StoredRows } from '../../../src/sql/engine/ports/stored-rows.js';

const columns = [{ type: 'int4' }, { type: 'float8' }];
const aRow = fc.tuple(fc.integer({ min: 0, max: 5 }), fc.constantFrom(0, -0, 1, Number.NaN, null));
const deltaOf = (changes) => ({
  rows: changes.map(([row]) => row),
  weights: changes.map(([, weight]) => weight),
});
const textOf = (rows) => rows.map(([a, b]) => `${a} ${Object.is(b, -0) ? '-0' : b}`).sort();

test.for([
  { kind: 'table', key: undefined },
  { kind: 'materialized view', key: undefined },
  { kind: 'materialized view', key: [0] },
])('the changes of an epoch give the same rows in any order (%j)', (relation) => {
  const anEpoch = fc.tuple(fc.array(aRow), fc.array(aRow), fc.infiniteStream(fc.nat()));
  fc.assert(
    fc.property(fc.array(anEpoch), (epochs) => {
      const stored = new StoredRows({ ...relation, columns });
      let before = [];
      for (const [wanted, passing, places] of epochs) {
        const after = relation.key ? [...new Map(wanted.map((row) => [row[0], row])).values()] : wanted;
        const changes = [
          ...[...before, ...passing].map((row) => [[...row], -1, places.next().value]),
          ...[...after, ...passing].map((row) => [row, 1, places.next().value]),
        ];
        expect(stored.apply([deltaOf(changes.sort((a, b) => a[2] - b[2]))])).toBe(true);
        expect(textOf(stored.all())).toEqual(textOf(after));
        if (relation.key) expect(stored.withKeyOf([3])).toEqual(after.find(([key]) => key === 3));
        before = after;
      }
    }),
    { seed: 1 },
  );
});

test('a table keeps its order when the holes that deletions leave are closed', () => {
  const stored = new StoredRows({ kind: 'table', key: undefined, columns });
  const rows = Array.from({ length: 6000 }, (_, i) => [i % 3000, 1]);
  const change = (some, weight) => stored.apply([deltaOf(some.map((row) => [row, weight]))]);
  change(rows, 1);
  change(
    rows.filter(([key]) => key >= 100),
    -1,
  );
  change(rows.slice(0, 50), -1);
  expect(stored.all()).toEqual([...rows.slice(0, 100), ...rows.slice(50, 100)]);
});

test('a row that leaves with other values than it came with still frees its key', () => {
  const stored = new StoredRows({ kind: 'materialized view', key: [0], columns });
  stored.apply([{ rows: [[1, 1]], weights: [1] }]);
  expect(
    stored.apply([
      {
        rows: [
          [1, 2],
          [1, 3],
        ],
        weights: [-1, 1],
      },
    ]),
  ).toBe(false);
  expect(stored.all()).toEqual([[1, 3]]);
});
