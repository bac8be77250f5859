import fc from 'fast-check';
import { expect, test } from 'vitest';
import { encodeKey } from '../../../src/core/keys.js';
import { civilOf, daysOf } from '../../../src/sql/values/calendar.js';
import { floorInt8, toInt8 } from '../../../src/sql/values/int8.js';
import { fromJs, toJs } from '../../../src/sql/values/js.js';
import {
  addNumeric,
  decimal,
  fromDecimal,
  multiplyNumeric,
  scaleOf,
} from '../../../src/sql/values/numeric.js';
import { comparator, keyMaker, rowComparator, totalOrder } from '../../../src/sql/values/order.js';
import { parseText, toText } from '../../../src/sql/values/text.js';
import { SCALAR_TYPES } from '../../../src/sql/values/type-names.js';
import { samplesOf } from '../expressions/samples.js';

const TYPES = [...SCALAR_TYPES, 'numeric[]', 'float8[]', 'int8[]', 'varchar[]'];
const valuesOf = (type) => samplesOf(type).map((text) => parseText(type, text));

test.each(TYPES)('a %s is read back from its text', (type) => {
  expect(valuesOf(type).map((value) => parseText(type, toText(type, value)))).toEqual(valuesOf(type));
});

test.each(TYPES)('keys of %s are equal when values compare so, and only identical rows tie', (type) => {
  const [compare, keyOf, order] = [comparator(type), keyMaker([0, 0], [type, type]), totalOrder([type])];
  for (const a of valuesOf(type)) {
    for (const b of valuesOf(type)) {
      expect(encodeKey(keyOf([a])) === encodeKey(keyOf([b]))).toBe(compare(a, b) === 0);
      expect(order([a], [b]) === 0).toBe(Object.is(a, b));
      expect(Math.sign(order([a], [b])) + Math.sign(order([b], [a]))).toBe(0);
    }
  }
});

test('the place of NULLs does not depend on the direction', () => {
  const sorted = (descending, nullsFirst) =>
    [[1], [null], [2]].sort(rowComparator([{ position: 0, type: 'int4', descending, nullsFirst }])).flat();
  expect([sorted(false, false), sorted(true, false), sorted(true, true)]).toEqual([
    [1, 2, null],
    [2, 1, null],
    [null, 2, 1],
  ]);
});

test("the calendar is that of JavaScript's Date", () => {
  const check = (days) => {
    const date = new Date(days * 86_400_000);
    const [year, month, day] = [date.getUTCFullYear(), date.getUTCMonth() + 1, date.getUTCDate()];
    const civil = civilOf(days);
    return (
      civil.year === year && civil.month === month && civil.day === day && daysOf(year, month, day) === days
    );
  };
  // The calendar repeats after 400 years.
  expect(Array.from({ length: 146_097 }, (_, i) => i - 800_000).find((days) => !check(days))).toBeUndefined();
});

test('short numerics, which are computed in doubles, come out as decimal.js has them', () => {
  const numeric = fc
    .tuple(fc.oneof(fc.integer(), fc.maxSafeInteger(), fc.integer({ min: -9, max: 9 })), fc.nat(12))
    .map(([units, scale]) => parseText('numeric', `${units}e-${scale}`));
  const agrees = fc.property(numeric, numeric, (a, b) => {
    expect(addNumeric(a, b)).toBe(fromDecimal(decimal(a).plus(b), Math.max(scaleOf(a), scaleOf(b))));
    expect(multiplyNumeric(a, b)).toBe(fromDecimal(decimal(a).times(b), scaleOf(a) + scaleOf(b)));
  });
  fc.assert(agrees, { seed: 1, numRuns: 500 });
});

test.each([
  ['int8', 2n ** 63n - 1n],
  ['int8', 5n],
  ['float4', 0.1],
  ['numeric', '1.50'],
  ['date', new Date('1969-07-20')],
  ['timestamptz', new Date('9999-12-31T23:59:59.999Z')],
  ['interval', '1 day 02:00:00'],
  ['jsonb', { a: [1.5, null, 'x'] }],
  ['int8[]', [1n, null, 2n ** 60n]],
  ['boolean', null],
])('a %s comes back to JavaScript as it went in', (type, given) => {
  expect(toJs(type)(fromJs(type)(given))).toEqual(given);
});

test.each([
  ['int4', 1.5],
  ['int2', 40_000],
  ['int8', 2 ** 60],
  ['boolean', 1],
  ['varchar', {}],
  ['timestamp', new Date(Number.NaN)],
  ['int4[]', [[1]]],
])('what is no %s is refused', (type, given) => {
  expect(() => fromJs(type)(given)).toThrow(expect.objectContaining({ code: 'SQL' }));
});

test('the start of a window is the same in doubles as in bigints', () => {
  const whole = fc.oneof(fc.integer(), fc.maxSafeInteger());
  const size = whole.map((n) => Math.abs(n) || 1);
  const property = fc.property(whole, size, whole, (value, size, offset) => {
    const [v, s, o] = [value, size, offset].map(BigInt);
    expect(floorInt8(value, size, offset)).toBe(toInt8(v - ((((v - o) % s) + s) % s)));
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});
