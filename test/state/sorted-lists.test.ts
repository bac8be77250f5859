import fc from 'fast-check';
import { expect, test } from 'vitest';
import { HeapStore } from '../../src/state/heap-store.js';
import { Journal } from '../../src/state/journal.js';
import { SortedLists } from '../../src/state/sorted-lists.js';

const ALL = [0, 1024] as const;
const newJournal = () => new Journal(new HeapStore<unknown>(1), { slackBytes: Infinity, pageEntries: 1 });

test('sorted lists equal sorted arrays through runs of changes, also when restored from their saved changes', () => {
  const run = fc.record({
    is: fc.constantFrom('set', 'set', 'edit', 'delete', 'delete', 'clear', 'merge', 'merge', 'merge away'),
    key: fc.nat(1),
    from: fc.nat(1500),
    count: fc.oneof(fc.nat(5), fc.nat(1500)),
    step: fc.constantFrom(1, -1, 7),
  });
  const property = fc.property(fc.array(run, { maxLength: 12, size: 'max' }), (runs) => {
    const chunks: Uint8Array[] = [];
    const models = [new Map<number, number[]>(), new Map<number, number[]>()];
    let journal = newJournal();
    for (const [n, { is, key, from, count, step }] of runs.entries()) {
      const [model, before] = [models[key], new SortedLists<number[]>(journal.store)];
      if (is.startsWith('merge')) {
        const picked = Array.from({ length: count }, (_, i) => (from + 1500 + i * step) % 1500);
        const subs = picked.sort((a, b) => a - b);
        const change = (old: number[] = []) => (is === 'merge' ? [...old, n] : undefined);
        before.merge(key, subs, (_, old) => change(old));
        for (const sub of subs) {
          const value = change(model.get(sub));
          if (value) model.set(sub, value);
          else model.delete(sub);
        }
      }
      for (let i = 0; i < count && is !== 'clear' && !is.startsWith('merge'); i++) {
        const sub = (from + 1500 + i * step) % 1500;
        if (is === 'set')
          for (const each of [before.set.bind(before, key), model.set.bind(model)]) each(sub, [n]);
        else if (is === 'edit') for (const value of [before.edit(key, sub), model.get(sub)]) value?.push(n);
        else if (before.delete(key, sub) !== model.delete(sub)) expect.fail(`delete of ${sub}`);
      }
      if (is === 'clear') for (const clear of [() => before.clear(key), () => model.clear()]) clear();

      chunks.push(...Array.from(journal.save(), ({ bytes }) => bytes));
      journal = newJournal();
      Array.from(journal.restore(chunks, [ALL], ALL));
      const lists = new SortedLists(journal.store);
      const sorted = [...model].sort(([a], [b]) => a - b);
      expect(JSON.stringify([...lists.ascending(key)])).toBe(JSON.stringify(sorted));
      expect([...lists.ascending(key, from)].length).toBe(sorted.filter(([sub]) => sub >= from).length);
      const below = sorted.filter(([sub]) => sub <= from).reverse();
      expect(JSON.stringify([...lists.descending(key, from)])).toBe(JSON.stringify(below));
      expect([lists.first(key), lists.get(key, from)]).toEqual([sorted[0], model.get(from)]);
      if (models.every(({ size }) => size === 0)) expect(journal.store.size).toBe(0);
    }
  });
  fc.assert(property, { numRuns: 60, seed: 1 });
});

test('one more value in a long list saves a node or two, not the list', () => {
  const journal = newJournal();
  const lists = new SortedLists(journal.store);
  const savedBytes = () => Array.from(journal.save()).reduce((total, { bytes }) => total + bytes.length, 0);
  for (let n = 0; n < 50_000; n++) lists.set('key', n, n);
  const whole = savedBytes();
  lists.set('key', 50_000, 0);
  expect(savedBytes()).toBeLessThan(whole / 200);
});
