import fc from 'fast-check';
import { expect, test } from 'vitest';
import { groupPlaces } from '../../../src/sql/steps/group-places.js';
import { addInt8 } from '../../../src/sql/values/int8.js';

const [start, end, ...others] = ['int8', 'int8', 'varchar', 'varchar'].map((type, id) => ({ id, type }));

test('a slot and a key tell the columns of their group', () => {
  const time = fc.constantFrom(null, 0, -5, Number.MAX_SAFE_INTEGER, 2n ** 60n + 1n);
  const texts = fc.array(fc.option(fc.string()), { maxLength: 2 });
  const property = fc.property(time, texts, fc.boolean(), (time, texts, isImplied) => {
    const groups = [start, end, ...others.slice(0, texts.length)];
    const implied = isImplied
      ? [
          { column: start, distance: 0n },
          { column: end, distance: 10n },
        ]
      : [];
    const places = groupPlaces(groups, [...groups.keys()], { column: start }, implied);
    const row = [time, time === null ? null : addInt8(time, 10), ...texts];
    expect(places.groupsIn(places.slotOf(row))(places.keyOf(row))).toEqual(row);
  });
  fc.assert(property, { seed: 1 });
});
