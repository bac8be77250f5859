import fc from 'fast-check';
import { expect, test } from 'vitest';
import { SINK } from '../../../../src/core/sink.js';
import { toJsonl } from '../../../../src/entry/files.js';
import { failure } from '../driver.js';

const { encode } = toJsonl('unused.jsonl')[SINK];

class Money {
  cents = 5;
}
const shared = { n: 1n };

test('a JSON value is written as JSON.stringify writes it, also beside a value that is not one', () => {
  const property = fc.property(fc.jsonValue(), (value) => {
    expect(encode(value)).toBe(`${JSON.stringify(value)}\n`);
    expect(encode([value, 1n])).toBe(`${JSON.stringify([value, '1'])}\n`);
  });
  fc.assert(property, { seed: 1 });
});

test.for([
  [{ a: undefined, b: null }, '{"b":null}'],
  [{ id: 2n ** 64n }, '{"id":"18446744073709551616"}'],
  [new Date(0), '"1970-01-01T00:00:00.000Z"'],
  [new Set([1, 'a']), '[1,"a"]'],
  [new Map([[1, { n: 2n }]]), '[[1,{"n":"2"}]]'],
  [[Buffer.from('hi'), Uint8Array.of(0, 104, 105).subarray(1)], '["aGk=","aGk="]'],
  [Float64Array.of(0.5), '[0.5]'],
  [[new Money(), new URL('file:///a')], '[{"cents":5},"file:///a"]'],
  [[shared, shared], '[{"n":"1"},{"n":"1"}]'],
  [{ ['__proto__']: 1n }, '{"__proto__":"1"}'],
  ['\ud800', '"\\ud800"'],
  [
    Object.assign(new TypeError('no', { cause: 1 }), { code: 'X' }),
    '{"name":"TypeError","message":"no","code":"X","cause":1}',
  ],
])('%o is written as %s', ([record, line]) => {
  expect(encode(record)).toBe(`${line}\n`);
});

const loop = { a: {} };
loop.a.back = loop;

test.for([
  [undefined, /the record is undefined/],
  [{ a: [1, undefined] }, /field "a\[1\]" is undefined/],
  [{ a: Array(1) }, /field "a\[0\]" is undefined/],
  [{ a: { b: Number.NaN } }, /field "a.b" is NaN/],
  [{ a: -Infinity }, /field "a" is -Infinity/],
  [{ a: new Date(Number.NaN) }, /field "a" is an invalid Date/],
  [{ a() {} }, /field "a" is \[Function/],
  [{ a: /x/ }, /field "a" is of the type RegExp/],
  [{ a: new ArrayBuffer(1) }, /field "a" is of the type ArrayBuffer/],
  [loop, /field "a.back" is a circular reference/],
])('%o is a bad record', ([record, message]) => {
  expect(() => encode(record)).toThrow(failure('BAD_RECORD', message));
});
