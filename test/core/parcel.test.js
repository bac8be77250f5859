import { expect, test } from 'vitest';
import { registerClass } from '../../src/core/classes.js';
import { copy } from '../../src/core/copy.js';
import { MillraceError } from '../../src/core/errors.js';
import { fromParcel, portable, toParcel } from '../../src/core/parcel.js';

const cross = (value) => fromParcel(structuredClone(toParcel(value)));

test('an error keeps its class, fields, stack and chain of causes', () => {
  class QuotaError extends Error {}
  const inner = Object.assign(new QuotaError('inner'), { bytes: Buffer.from('a') });
  const error = new MillraceError('TIMEOUT', 'outer', { cause: new AggregateError([inner], 'all') });
  const arrived = cross(error);
  expect(arrived).toBeInstanceOf(MillraceError);
  expect(arrived).toMatchObject({ name: 'MillraceError', code: 'TIMEOUT', stack: error.stack });
  const [first] = arrived.cause.errors;
  expect([first.constructor.name, first.message, first.bytes]).toEqual([
    'QuotaError',
    'inner',
    Buffer.from('a'),
  ]);
});

test('a DOMException keeps its name and message, even with a field that cannot cross', () => {
  const error = Object.assign(new DOMException('too slow', 'TimeoutError'), { retry() {} });
  expect(cross(portable(error))).toMatchObject({ name: 'TimeoutError', message: 'too slow' });
});

test('an error that is its own cause still arrives', () => {
  const error = new Error('loop');
  error.cause = error;
  expect(cross(portable(error)).message).toBe('loop');
});

test.each([
  [{ a: { b: [0, () => {}] } }, 'field "a.b[1]" is a function'],
  [new Map([['k', Symbol()]]), 'field "k" is a symbol'],
  [{ p: new Proxy({}, {}) }, 'field "p" is a Proxy'],
  [{ url: new URL('file:///a') }, 'field "url" is an instance of URL; use plain data'],
  [Array.from({ length: 2000 }).reduce((next) => ({ next }), {}), 'nested more than 1000 levels'],
])('what cannot cross is refused by its field, and has a portable form (%#)', (value, text) => {
  expect(() => toParcel(value)).toThrow(text);
  expect(() => cross(portable(value))).not.toThrow();
});

test('the portable form survives a getter that throws and a function on an array', () => {
  const value = {
    id: 1,
    list: Object.assign([1], { callback() {} }),
    get broken() {
      throw new Error('no');
    },
  };
  expect(cross(portable(value))).toEqual({ id: 1, list: [1], broken: '[a getter that throws]' });
});

test('two classes cannot be registered under one name', () => {
  registerClass(class Twin {});
  expect(() => registerClass(class Twin {})).toThrow('another class is registered as "Twin"');
});

test('a copy shares nothing with its original', () => {
  for (const make of [() => ({ n: 1 }), () => [{ n: 1 }], () => ({ deep: { n: 1 }, at: new Date(0) })]) {
    const original = make();
    const copied = copy(original);
    (original.deep ?? original[0] ?? original).n++;
    expect(copied).toStrictEqual(make());
  }
});
