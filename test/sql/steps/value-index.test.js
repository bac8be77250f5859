import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ValueIndex } from '../../../src/sql/steps/aggregate/value-index.js';
import { RowIndex } from '../../../src/sql/steps/row-index.js';

test('it numbers rows as a RowIndex does', () => {
  const row = fc.tuple(fc.constantFrom(null, '', 'a', 'null'), fc.constantFrom(null, 0, 1e12, 2n ** 60n));
  const property = fc.property(fc.boolean(), fc.array(fc.array(row)), (hasWindows, epochs) => {
    const tuned = new ValueIndex(0, hasWindows ? 1 : -1);
    const plain = new RowIndex(hasWindows ? [0, 1] : [0], ['varchar', 'int8'], 'equal');
    for (const rows of epochs) {
      expect(rows.map((row) => tuned.numberOf(row))).toEqual(rows.map((row) => plain.numberOf(row)));
      tuned.clear();
      plain.clear();
    }
  });
  fc.assert(property, { seed: 1 });
});
