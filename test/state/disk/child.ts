/** The programs of process.test.ts. Each prints what the test expects. */
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { isMainThread, parentPort, Worker } from 'node:worker_threads';
import type { Key } from '../../../src/core/keys.js';
import { DiskStore } from '../../../src/state/disk/disk-store.js';
import type { Page } from '../../../src/state/keyed-store.js';

const [program, folder] = process.argv.slice(2);
const store = new DiskStore<unknown>(1, { folder, cacheEntries: 5000, cacheBytes: 2 << 20 });
const scramble = (i: number): number => Math.imul(i, 0x9e3779b1);
const openFiles = (): number => readdirSync('/dev/fd').length;

function add(slot: number, key: Key, value: unknown): void {
  store.slot(slot).edit(key);
  store.slot(slot).add(key, [value]);
  store.release();
}

function count(pages: Iterable<Page<unknown>>): number {
  let entries = 0;
  for (const page of pages) {
    entries += page.entries.length;
    store.release();
  }
  return entries;
}

function takeAll(): number {
  let entries = 0;
  while (store.firstSlot() < Infinity) entries += count(store.takeFirstSlot());
  return entries;
}

const programs: Record<string, () => unknown> = {
  keys() {
    const keyOf = (i: number): string => Buffer.alloc(300, `${scramble(i)} `).toString('latin1');
    for (let i = 0; i < 80_000; i++) add(0, keyOf(i), i);
    const changed = count(store.changed());
    store.markSaved();
    for (let i = 0; i < 70_000; i++) {
      store.slot(0).delete(keyOf(i));
      store.release();
    }
    let deleted = 0;
    for (const { keys } of store.deleted()) deleted += keys.length;
    return [changed, deleted, takeAll()].join(' ');
  },

  slots() {
    for (let i = 0; i < 50_000; i++) add(scramble(i) / 3, 'timer', null);
    return [count(store.changed()), takeAll()].join(' ');
  },

  lists() {
    for (let key = 0; key < 200; key++) {
      add(0, key, []);
      for (let i = 0; i < 100; i++) {
        const slot = store.slot(0);
        (slot.values[slot.edit(key)] as string[]).push(Buffer.alloc(2000, i).toString('latin1'));
        store.release();
      }
    }
    return [count(store.changed()), takeAll()].join(' ');
  },

  files() {
    const before = openFiles();
    for (let i = 0; i < 30; i++) add(0, i, new Uint8Array(2 << 20));
    const isFew = openFiles() - before < 16;
    takeAll();
    store.markSaved();
    const afterTaking = openFiles() - before;
    add(0, 0, new Uint8Array(2 << 20));
    store.takeFirstSlot();
    store.close();
    return [isFew, afterTaking, openFiles() - before].join(' ');
  },

  async terminate() {
    for (let i = 0; !isMainThread; i++) {
      add(0, i, new Uint8Array(1 << 20));
      parentPort?.postMessage(i);
    }
    const counts = new Set<number>();
    for (let round = 0; round < 10; round++) {
      const worker = new Worker(new URL(import.meta.url), { argv: [program, folder] });
      for (let i = 0; i < 2 + 2 * round; i++) await once(worker, 'message');
      await worker.terminate();
      counts.add(openFiles());
    }
    return counts.size === 1 ? 'no leak' : [...counts];
  },

  full() {
    try {
      add(0, 'key', new Uint8Array(4 << 20));
      return 'no error';
    } catch (error) {
      return (error as { code: string }).code;
    }
  },
};

console.log(await programs[program]());
