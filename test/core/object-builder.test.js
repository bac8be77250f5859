import fc from 'fast-check';
import { expect, test } from 'vitest';
import { objectBuilder, plainObjectBuilder } from '../../src/core/object-builder.js';

const awkward = [
  '__proto__',
  'constructor',
  'values',
  '',
  '1',
  '0',
  '"',
  '\\',
  '\u2028',
  '\ud800',
  '}; throw 1; //',
];
const fields = fc.array(fc.oneof(fc.constantFrom(...awkward), fc.string({ unit: 'binary' })), {
  maxLength: 6,
});

test('a compiled builder makes the same object as the plain one, whatever the field names', () => {
  fc.assert(
    fc.property(fields, (names) => {
      const values = names.map((_, i) => ({ i }));
      const built = objectBuilder(names)(values);
      expect(Object.entries(built)).toEqual(Object.entries(plainObjectBuilder(names)(values)));
      expect(Object.getPrototypeOf(built)).toBe(Object.prototype);
    }),
    // More shapes than are ever compiled, so that the fallback runs too.
    { seed: 1, numRuns: 500 },
  );
});
