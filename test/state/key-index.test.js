import fc from 'fast-check';
import { expect, test } from 'vitest';
import { KeyMap, toKey } from '../../src/core/keys.js';
import { KeyIndex } from '../../src/state/key-index.js';

const part = fc.oneof(
  fc.integer({ min: -20, max: 20 }),
  fc.constantFrom(null, true, false, Number.NaN, -0, 0.5, 2 ** 40, 1n, '1', '', 'null'),
  fc.string({ maxLength: 2 }),
);
const key = fc.oneof(part, fc.array(part, { maxLength: 2 })).map(toKey);

test('a key index numbers keys as a KeyMap of numbers would', () => {
  fc.assert(
    fc.property(fc.array(key, { maxLength: 400, size: 'max' }), fc.nat(50), (keys, expected) => {
      const index = new KeyIndex(expected);
      const model = new KeyMap();
      for (const each of keys) {
        const known = model.get(each);
        expect(index.find(each)).toBe(known ?? -1);
        if (known !== undefined) continue;
        index.add(each);
        model.set(each, model.size);
      }
      expect(index.keys).toHaveLength(model.size);
    }),
    { seed: 1 },
  );
});
