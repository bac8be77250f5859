import fc from 'fast-check';
import { test } from 'vitest';
import type { Key } from '../../../src/core/keys.js';
import { DiskStore } from '../../../src/state/disk/disk-store.js';
import { HeapStore } from '../../../src/state/heap-store.js';
import { testFolder } from './folder.js';
import { CheckedStore, type Step, type Write } from './model.js';

const LONG = 'x'.repeat(3000);
const KEYS: Key[] = [
  'a',
  1,
  `${LONG}a`,
  `${LONG}b`,
  null,
  Number.NaN,
  -1n,
  '\0\ud800',
  [1, 'a'],
  [],
  LONG,
  true,
];
const SLOTS = [0, 1, -2.5, 1e300, 3];

/** With few keys and slots, the same entry is met again and again. */
function stepsOver(keys: number, slots: number): fc.Arbitrary<Step[]> {
  const slot = fc.constantFrom(...SLOTS.slice(0, slots));
  const write: fc.Arbitrary<Write> = fc.record({
    kind: fc.constantFrom('put', 'put', 'put', 'delete', 'delete', 'find'),
    slot,
    key: fc.constantFrom(...KEYS.slice(0, keys)),
  });
  const meanwhile = fc.array(write, { maxLength: 6 });
  const weighted: [number, fc.Arbitrary<Step>][] = [
    [100, write],
    [50, fc.constant({ kind: 'release' })],
    [10, fc.constant({ kind: 'first' })],
    [6, fc.record({ kind: fc.constant('take'), meanwhile })],
    [4, fc.record({ kind: fc.constant('entries'), meanwhile })],
    [12, fc.record({ kind: fc.constant('commit'), sweepPages: fc.nat(3) })],
    [1, fc.constant({ kind: 'restore' })],
    [1, fc.record({ kind: fc.constant('drop'), slot, onlyStrings: fc.boolean() })],
  ];
  const step = fc.oneof(...weighted.map(([weight, arbitrary]) => ({ weight, arbitrary })));
  return fc.array(step, { maxLength: 300, size: 'max' });
}

const steps = fc.oneof(stepsOver(2, 3), stepsOver(KEYS.length, 1), stepsOver(KEYS.length, SLOTS.length));
const width = fc.constantFrom(2, 1, 0);
const RUNS = { numRuns: 300, seed: 1 };

test('a disk store equals a plain map, and its log restores it', () => {
  const folder = testFolder();
  const cacheEntries = fc.constantFrom(1, 1, 2, 5, 20);
  const cacheBytes = fc.constantFrom(1, 8000, Infinity, Infinity);
  fc.assert(
    fc.property(steps, width, fc.record({ cacheEntries, cacheBytes }), (all, width, cache) =>
      new CheckedStore(() => new DiskStore(width, { folder, ...cache })).run(all),
    ),
    RUNS,
  );
});

test('a heap store passes the same checks', () => {
  fc.assert(
    fc.property(steps, width, (all, width) => new CheckedStore(() => new HeapStore(width)).run(all)),
    RUNS,
  );
});
