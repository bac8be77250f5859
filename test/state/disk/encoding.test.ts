import { deepStrictEqual } from 'node:assert';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { registerClass } from '../../../src/core/classes.js';
import { compareKeys, type Key, toKey } from '../../../src/core/keys.js';
import { fromParcel, toParcel } from '../../../src/core/parcel.js';
import { afterSlot, beforeSlot, keyOf, setAddress, slotOf } from '../../../src/state/disk/address.js';
import { ByteWriter, compareSpans } from '../../../src/state/disk/bytes.js';
import { DiskStore } from '../../../src/state/disk/disk-store.js';
import { testFolder } from './folder.js';

const unit = fc.constantFrom(...'\0\x01\x02a\x7f\x80\xff\u0100\udfff\ud800\uffff'.split(''));
const text = fc.string({ unit, maxLength: 4 });
const primitive = fc.oneof(
  text,
  fc.double(),
  fc.integer({ min: -2, max: 2 }),
  fc.bigInt(),
  fc.bigInt(-17n, 17n),
  fc.constantFrom(null, true, false, Number.NaN, Infinity, -Infinity, -0, 7n ** 3000n, -(7n ** 3000n)),
);
const key = fc.oneof(primitive, fc.array(primitive, { maxLength: 3 })).map(toKey);

/** A store that keeps nothing in memory past `release`. */
function forgetfulStore(): DiskStore<unknown> {
  const store = new DiskStore(1, { folder: testFolder(), cacheEntries: 1, cacheBytes: 1 });
  onTestFinished(() => store.close());
  return store;
}

function throughDisk(store: DiskStore<unknown>, value: unknown): unknown {
  store.slot(0).add('key', [value]);
  store.release();
  const [page] = store.takeFirstSlot();
  return page.values[page.entries[0]];
}

test('addresses sort by slot and then as keys do, and give both back', () => {
  const slot = fc.oneof(fc.constant(0), fc.double({ noNaN: true, noDefaultInfinity: true }));
  fc.assert(
    fc.property(slot, fc.option(slot, { freq: 2 }), key, key, (slotA, other, keyA, keyB) => {
      const slotB = other ?? slotA;
      const a = setAddress(new ByteWriter(), slotA, keyA);
      const b = setAddress(new ByteWriter(), slotB, keyB);
      deepStrictEqual([slotOf(a), keyOf(a)], [slotA + 0, keyA]);
      deepStrictEqual(Math.sign(compareSpans(a, b)), Math.sign(slotA - slotB || compareKeys(keyA, keyB)));
      return compareSpans(beforeSlot(slotA), a) < 0 && compareSpans(a, afterSlot(slotA)) < 0;
    }),
    { numRuns: 10_000, seed: 1 },
  );
});

test('keys of all kinds and lengths are found among many blocks, and taken in order', () => {
  const store = new DiskStore<number>(1, { folder: testFolder(), cacheEntries: 100, cacheBytes: Infinity });
  onTestFinished(() => store.close());
  const long = fc
    .tuple(fc.constantFrom(53, 54, 55, 200, 5000), text)
    .map(([length, end]) => 'x'.repeat(length) + end);
  const keys: Key[] = [];
  for (const each of fc.sample(fc.oneof(key, key, long), { numRuns: 5000, seed: 1 })) {
    if (store.slot(0).edit(each) < 0) store.slot(0).add(each, [keys.push(each) - 1]);
    store.release();
  }
  const slot = store.slot(0);
  for (const [i, each] of keys.entries()) if (i % 2 === 0) expect(slot.values[slot.find(each)]).toBe(i);
  const taken = [...store.takeFirstSlot()].flatMap((page) => Array.from(page.entries, (i) => page.keys[i]));
  deepStrictEqual(taken, keys.sort(compareKeys));
});

test('values come back as a thread crossing gives them', () => {
  const store = forgetfulStore();
  const flat = fc.dictionary(fc.oneof(text, fc.constantFrom('__proto__', '1')), primitive);
  const anything = fc.anything({ withBigInt: true, withMap: true, withSet: true, withSparseArray: true });
  fc.assert(
    fc.property(fc.oneof(primitive, flat, anything), (value) =>
      deepStrictEqual(throughDisk(store, value), fromParcel(structuredClone(toParcel(value)))),
    ),
    { numRuns: 1500, seed: 1 },
  );
});

test('buffers, dates, errors, cycles and registered classes keep their kind', () => {
  class Money {
    cents = 5;
  }
  registerClass(Money);
  const cycle: { self?: object } = {};
  cycle.self = cycle;
  const store = forgetfulStore();
  const error = Object.assign(new RangeError('no'), { code: 'NO' });
  for (const value of [
    undefined,
    Buffer.from('abc'),
    Float64Array.of(1),
    new Date(5),
    error,
    cycle,
    new Money(),
  ]) {
    deepStrictEqual(throughDisk(store, value), value);
    deepStrictEqual(throughDisk(store, { value }), { value });
  }
});

test('a frozen row comes back frozen, and no other does', () => {
  const store = forgetfulStore();
  for (const row of [{ n: 1 }, { list: [1] }]) {
    expect(throughDisk(store, row)).not.toSatisfy(Object.isFrozen);
    expect(throughDisk(store, Object.freeze(row))).toSatisfy(Object.isFrozen);
  }
});

test('a value that could not cross threads is refused, by the name of its field', () => {
  expect(() => throughDisk(forgetfulStore(), { callback: () => 1 })).toThrow(/"callback" is a function/);
});
