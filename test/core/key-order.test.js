import fc from 'fast-check';
import { expect, test } from 'vitest';
import { keyOrder, plainKeyOrder } from '../../src/core/key-order.js';

const unit = fc.oneof(
  fc.constantFrom('0', '1', '9', 'a', '\0', '\uffff', '\ud800'),
  fc.integer({ min: 0, max: 0xffff }).map((code) => String.fromCharCode(code)),
);
const tails = fc.oneof(
  fc.uniqueArray(fc.string({ unit, maxLength: 14 }), { minLength: 256, maxLength: 400 }),
  fc.uniqueArray(fc.nat(1e14).map(String), { minLength: 256, maxLength: 400 }),
  // Long runs that the packed prefix can't tell apart.
  fc.uniqueArray(
    fc.tuple(fc.nat(2), fc.nat(999)).map(([head, tail]) => `${head}------------${tail}`),
    { minLength: 256, maxLength: 400 },
  ),
  fc.constant(Array.from({ length: 300 }, (_, i) => 'a'.repeat(299 - i))),
);

const strays = fc.array(fc.tuple(fc.nat(40), fc.string({ unit, maxLength: 3 })), { maxLength: 7 });

test('the tuned sort orders strings as the plain one does', () => {
  fc.assert(
    fc.property(fc.string({ unit, maxLength: 20 }), tails, strays, (shared, rest, others) => {
      // The last keys lie outside the sample from which the sort guesses their alphabet.
      const strayKeys = others.map(([keep, tail]) => shared.slice(0, keep) + tail);
      const keys = [...new Set([...rest.map((tail) => shared + tail), ...strayKeys])];
      expect(keyOrder(keys)).toEqual(plainKeyOrder(keys));
      expect(Array.from(keyOrder(keys), (i) => keys[i])).toEqual(keys.toSorted());
    }),
    { seed: 1, numRuns: 200 },
  );
});

test('keys of mixed types are ordered by type, and then by value', () => {
  const sorted = [null, false, true, ...Array.from({ length: 300 }, (_, i) => i - 5), 1n, '', 'a', [], [1]];
  const keys = sorted.toReversed();
  expect(Array.from(keyOrder(keys), (i) => keys[i])).toEqual(sorted);
});
