import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compareKeys, encodeKey, type Key } from '../../src/core/keys.js';
import { MemoryCommitStore } from '../../src/state/commit-store.js';
import { HeapStore } from '../../src/state/heap-store.js';

type Model = Map<string, { slot: number; key: Key; value: number }>;

/** Each entry is a number and its negation, so that a mix-up of columns shows. */
const WIDTH = 2;

function put(store: HeapStore<number>, slot: number, key: Key, n: number): void {
  const entries = store.slot(slot);
  const entry = entries.edit(key);
  if (entry < 0) entries.add(key, [n, -n]);
  else entries.values.splice(entry * WIDTH, WIDTH, n, -n);
}

function takeFirstSlot(store: HeapStore<number>): { key: Key; value: number }[] {
  const { keys, values } = store.takeFirstSlot();
  for (const i of keys.keys()) expect(values[i * WIDTH + 1]).toBe(-values[i * WIDTH]);
  return keys.map((key, i) => ({ key, value: values[i * WIDTH] })).sort((a, b) => compareKeys(a.key, b.key));
}

function commit(commits: MemoryCommitStore, store: HeapStore<number>): void {
  const saved = new Map([['actor', { delta: store.save(), unkeyed: undefined, counts: [] }]]);
  commits.commit({ epoch: commits.epoch + 1, progress: [], saved });
}

const restore = (commits: MemoryCommitStore): HeapStore<number> =>
  new HeapStore(commits.restore('actor').log, WIDTH);

function expectSameFirstSlot(store: HeapStore<number>, model: Model): void {
  const first = Math.min(...Array.from(model.values(), ({ slot }) => slot));
  expect(store.firstSlot()).toBe(first);
  if (first === Infinity) return;
  const expected = [...model].filter(([, { slot }]) => slot === first);
  for (const [id] of expected) model.delete(id);
  expect(takeFirstSlot(store).map(({ key, value }) => ({ slot: first, key, value }))).toEqual(
    expected.map(([, entry]) => entry).sort((a, b) => compareKeys(a.key, b.key)),
  );
}

test('a store equals a plain map through changes, commits and restores', () => {
  const key = fc.constantFrom<Key>(null, true, 1, '1', 1n, 'a key longer than thirteen', [1], ['1', null]);
  const change = fc.record({ slot: fc.integer({ min: -2, max: 3 }), key, n: fc.nat(99) });
  const step = fc.oneof(change, fc.constantFrom('take', 'commit', 'commit', 'restore'));
  const steps = fc.array(step, { maxLength: 80, size: 'max' });
  fc.assert(
    fc.property(steps, (all) => {
      const commits = new MemoryCommitStore();
      let store = restore(commits);
      let model: Model = new Map();
      let committed = new Map(model);
      for (const each of all) {
        if (each === 'take') expectSameFirstSlot(store, model);
        else if (each === 'commit') {
          commit(commits, store);
          committed = new Map(model);
        } else if (each === 'restore') [store, model] = [restore(commits), new Map(committed)];
        else {
          put(store, each.slot, each.key, each.n);
          model.set(`${each.slot} ${encodeKey(each.key)}`, {
            slot: each.slot,
            key: each.key,
            value: each.n,
          });
        }
      }
      while (model.size > 0) expectSameFirstSlot(store, model);
      expect(store.firstSlot()).toBe(Infinity);
    }),
    { numRuns: 300, seed: 1 },
  );
});

test('a delta holds only what changed, and there is none if nothing did', () => {
  const store = new HeapStore<number>([], WIDTH);
  for (let key = 0; key < 5000; key++) put(store, 0, key, key);
  const whole = store.save()?.bytes.length ?? 0;
  expect(store.save()).toBeUndefined();
  put(store, 0, 7, 0);
  expect([...store.slot(0).changed()]).toEqual([7]);
  expect(store.save()?.bytes.length).toBeLessThan(whole / 20);
});

test('compaction keeps the log short however many epochs pass, even with restores between them', () => {
  const commits = new MemoryCommitStore();
  let store = restore(commits);
  put(store, 0, 'untouched', -1);
  let longest = 0;
  for (let n = 0; n < 2000; n++) {
    put(store, 0, 'busy', n);
    commit(commits, store);
    if (n % 100 === 0) store = restore(commits);
    longest = Math.max(longest, commits.restore('actor').log.length);
  }
  expect(longest).toBeLessThan(300);
  expect(takeFirstSlot(restore(commits))).toMatchObject([{ value: 1999 }, { value: -1 }]);
});
