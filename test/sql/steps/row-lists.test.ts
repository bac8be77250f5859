import fc from 'fast-check';
import { expect, test } from 'vitest';
import { RowLists } from '../../../src/sql/steps/join/row-lists.js';
import { totalOrder } from '../../../src/sql/values/order.js';
import type { Row } from '../../../src/sql/values/types.js';
import { HeapStore } from '../../../src/state/heap-store.js';
import { SortedLists } from '../../../src/state/sorted-lists.js';

const order = totalOrder(['int4', 'varchar']);
const aChange = fc.tuple(
  fc.nat(1),
  fc.tuple(fc.nat(40), fc.constantFrom('a', null)),
  fc.constantFrom(1, 1, 2, -1, -3),
);

function read(lists: Pick<RowLists, 'scan'>, key: number, from: number, limit: number): unknown[] {
  const found: unknown[] = [];
  lists.scan(
    key,
    (row, weight) => found.push([row, weight]) < limit,
    (row) => (row[0] as number) < from,
  );
  return found;
}

test('lists that begin flat hold what sorted lists do, as they grow long and as they empty', () => {
  fc.assert(
    fc.property(fc.array(aChange, { maxLength: 400, size: 'max' }), fc.nat(40), (changes, from) => {
      const lists = new RowLists({ store: (width) => new HeapStore(width) }, 'side', 2, order);
      const model = new SortedLists<number, Row>(new HeapStore(1), order);
      for (const sign of [1, -Infinity]) {
        const each = changes.map(([key, row, weight]) => [key, row, sign > 0 ? weight : sign] as const);
        expect(each.map((change) => lists.addTo(...change))).toEqual(
          each.map((change) => model.addTo(...change)),
        );
        for (const key of [0, 1]) {
          expect(read(lists, key, 0, Infinity)).toEqual(read(model, key, 0, Infinity));
          expect(read(lists, key, from, 3)).toEqual(read(model, key, from, 3));
          expect(lists.has(key)).toBe(model.first(key) !== undefined);
        }
      }
    }),
    { seed: 1, numRuns: 40 },
  );
});
