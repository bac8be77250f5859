import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import type { Key } from '../../../src/core/keys.js';
import { type DiskSetup, DiskStore } from '../../../src/state/disk/disk-store.js';
import { testFolder } from './folder.js';

/** The store makes its folder when it first needs a file. */
function open<V>(setup: Partial<DiskSetup>): { store: DiskStore<V>; folder: string } {
  const folder = join(testFolder(), 'scratch');
  const store = new DiskStore<V>(1, { folder, cacheEntries: 100, cacheBytes: 1 << 20, ...setup });
  onTestFinished(() => store.close());
  return { store, folder };
}

function put<V>(store: DiskStore<V>, number: number, key: Key, value: V): void {
  const slot = store.slot(number);
  const entry = slot.edit(key);
  if (entry < 0) slot.add(key, [value]);
  else slot.values[entry] = value;
  store.release();
}

test('a small state never touches the disk, however many keys and slots come and go', () => {
  const { store, folder } = open<number>({});
  for (let i = 0; i < 5000; i++) {
    put(store, 0, i % 50, i);
    put(store, i + 1, i, i);
    store.slot(i).delete(i - 1);
    store.slot(-i).find('nothing');
    if (i % 10 === 0) store.markSaved();
  }
  expect(store.size).toBe(51);
  expect(existsSync(folder)).toBe(false);
});

test('the files have no names, even while the store is open', () => {
  const { store, folder } = open<number>({});
  for (let i = 0; i < 2000; i++) put(store, 0, i, i);
  expect(readdirSync(folder)).toEqual([]);
});

test('an entry that grows in place leaves memory soon after it outweighs the cache', () => {
  const { store, folder } = open<string[]>({});
  put(store, 0, 'list', []);
  let kilobytes = 0;
  for (; !existsSync(folder) && kilobytes < 5000; kilobytes++) {
    const slot = store.slot(0);
    slot.values[slot.edit('list')].push('x'.repeat(1024));
    store.release();
  }
  expect(kilobytes).toBeGreaterThan(900);
  expect(kilobytes).toBeLessThan(1400);
});

test.each([
  { entries: 20_000, length: 1 },
  { entries: 60, length: 200_000 },
])('pages are bounded when there are $entries values of length $length', ({ entries, length }) => {
  for (const cacheBytes of [500_000, Infinity]) {
    const { store } = open<string>({ cacheEntries: Infinity, cacheBytes });
    for (let i = 0; i < entries; i++) put(store, 0, i, 'x'.repeat(length));
    const pages = [...store.changed(), ...store.entries(), ...store.takeFirstSlot()];
    const sizes = pages.map((page) => page.entries.length);
    expect(sizes.reduce((a, b) => a + b)).toBe(3 * entries);
    expect(Math.max(...sizes)).toBeLessThanOrEqual(Math.min(4096, 1.3e6 / length));
  }
});

test('a sweep ends although the store grows faster than it is swept', () => {
  const { store } = open<number>({ cacheEntries: 10 });
  let keys = 0;
  const grow = (): void => {
    for (let i = 0; i < 20; i++) put(store, 0, keys++, 0);
    store.markSaved();
  };
  grow();
  for (const sweep = store.sweep(5); !sweep.next().done; grow()) expect(keys).toBeLessThan(1000);
});

test('a folder that cannot be made is an error that names it', () => {
  const { store, folder } = open<number>({ cacheBytes: 1 });
  writeFileSync(folder, '');
  expect(() => put(store, 0, 'key', 1)).toThrow(
    expect.objectContaining({ code: 'STORAGE_FAILED', message: expect.stringContaining(folder) }),
  );
});

test('a restore that fills the cache hundreds of times keeps the last value of each key', () => {
  const { store } = open<number>({ cacheBytes: 1 });
  for (let i = 0; i < 300; i++) {
    store.load({ slot: 0, keys: [i % 200], values: [i], entries: Int32Array.of(0) });
    store.markSaved();
  }
  store.release();
  expect(store.size).toBe(200);
  const values = [...store.takeFirstSlot()].flatMap((page) => page.values);
  expect(values).toEqual(Array.from({ length: 200 }, (_, key) => (key < 100 ? key + 200 : key)));
});
