import fc from 'fast-check';
import { expect, test } from 'vitest';
import { encodeKey, KEY_GROUPS, type Key, keyGroupOf, shareOf } from '../../src/core/keys.js';
import type { OperatorState } from '../../src/state/commits/commit.js';
import { readLog } from '../../src/state/commits/log-file.js';
import { MemoryLogs } from '../../src/state/commits/logs.js';
import { StateLogs } from '../../src/state/commits/state-logs.js';
import { HeapStore } from '../../src/state/heap-store.js';
import { type Compaction, Journal } from '../../src/state/journal.js';
import { groupsOf, within } from '../../src/state/key-groups.js';

/** One operator's state on some threads, with its commits. Each entry is a value and its number. */
class Threads {
  readonly logs = new MemoryLogs();
  committed: NonNullable<OperatorState['stores']> = {};
  journals: Journal<unknown>[] = [];
  stateLogs!: StateLogs;

  constructor(
    count: number,
    readonly compaction: Compaction,
  ) {
    this.restart(count);
  }

  get logBytes(): number {
    return (this.committed.state ?? []).reduce((total, { bytes }) => total + bytes, 0);
  }

  restart(count: number): void {
    this.logs.abandon();
    this.stateLogs = new StateLogs(this.logs, this.committed);
    this.journals = Array.from({ length: count }, (_, share) => {
      const journal = new Journal(new HeapStore(2), this.compaction);
      const ours = groupsOf(share, count);
      for (const log of this.committed.state ?? []) {
        const groups = within(log.groups, ours);
        if (groups.length > 0) Array.from(journal.restore(readLog(this.logs.contentOf(log)), groups, ours));
      }
      journal.endRestore();
      return journal;
    });
  }

  slotOf(slot: number, key: Key) {
    return this.journals[shareOf(key, this.journals.length)].store.slot(slot);
  }

  put(number: number, key: Key, value: unknown): void {
    const slot = this.slotOf(number, key);
    const entry = slot.edit(key);
    if (entry < 0) slot.add(key, [value, number]);
    else slot.values[entry * 2] = value;
  }

  /** Gives the bytes that it wrote. */
  commit(): number {
    let bytes = 0;
    for (const [share, journal] of this.journals.entries()) {
      const writer = { store: 'state', groups: groupsOf(share, this.journals.length) };
      const chunks = journal.save();
      let next = chunks.next();
      for (; !next.done; next = chunks.next()) {
        this.stateLogs.append(writer, next.value);
        bytes += next.value.bytes.length;
      }
      if (next.value) this.stateLogs.endSweep(writer);
    }
    this.committed = this.stateLogs.snapshot(['state']) ?? {};
    this.logs.keepOnly(this.committed.state ?? []);
    return bytes;
  }

  contents(): Map<string, unknown> {
    const pages = this.journals.flatMap(({ store }) => [...store.entries()]);
    const entries = pages.flatMap(({ slot, keys, values, entries }) =>
      Array.from(entries, (entry): [string, unknown] => {
        if (values[entry * 2 + 1] !== slot) throw new Error('the columns are mixed up');
        return [`${slot} ${encodeKey(keys[entry])}`, values[entry * 2]];
      }),
    );
    expect(entries.length).toBe(this.journals.reduce((total, { store }) => total + store.size, 0));
    return new Map(entries);
  }
}

const USUAL: Compaction = { slackBytes: 16 * 1024, pageEntries: 64 };

test('each key is in the groups of the share that it is sent to', () => {
  for (const shares of [1, 2, 3, 7, 256]) {
    expect([groupsOf(0, shares)[0], groupsOf(shares - 1, shares)[1]]).toEqual([0, KEY_GROUPS]);
    for (let key = 0; key < 5000; key++) {
      const [from, to] = groupsOf(shareOf(key, shares), shares);
      if (keyGroupOf(key) < from || keyGroupOf(key) >= to) expect.fail(`key ${key} of ${shares} shares`);
    }
  }
});

test('state equals a plain map through changes, commits, sweeps and restarts on other threads', () => {
  const key = fc.oneof(
    fc.nat(20),
    fc.constantFrom<Key>(null, true, '1', 1n, 'a key longer than thirteen', [1], ['1', null]),
  );
  const slot = fc.integer({ min: -1, max: 2 });
  const step = fc.oneof(
    { weight: 8, arbitrary: fc.record({ is: fc.constant('put' as const), slot, key, value: fc.nat(99) }) },
    { weight: 3, arbitrary: fc.record({ is: fc.constant('delete' as const), slot, key }) },
    { weight: 1, arbitrary: fc.record({ is: fc.constant('take' as const), thread: fc.nat(3) }) },
    { weight: 5, arbitrary: fc.record({ is: fc.constant('commit' as const) }) },
    {
      weight: 1,
      arbitrary: fc.record({ is: fc.constant('restart' as const), threads: fc.integer({ min: 1, max: 4 }) }),
    },
  );
  const property = fc.property(
    fc.array(step, { maxLength: 200, size: 'max' }),
    fc.nat(3000),
    (steps, slackBytes) => {
      const threads = new Threads(2, { slackBytes, pageEntries: 1 });
      let model = new Map<string, unknown>();
      let committed = new Map(model);
      for (const each of steps) {
        if (each.is === 'put') {
          threads.put(each.slot, each.key, each.value);
          model.set(`${each.slot} ${encodeKey(each.key)}`, each.value);
        } else if (each.is === 'delete') {
          threads.slotOf(each.slot, each.key).delete(each.key);
          model.delete(`${each.slot} ${encodeKey(each.key)}`);
        } else if (each.is === 'take') {
          // One thread alone, because nothing says that all drop a slot in the same epoch.
          const { store } = threads.journals[each.thread % threads.journals.length];
          for (const { slot, keys, entries } of store.firstSlot() < Infinity ? store.takeFirstSlot() : []) {
            for (const entry of entries) expect(model.delete(`${slot} ${encodeKey(keys[entry])}`)).toBe(true);
          }
        } else if (each.is === 'commit') {
          threads.commit();
          committed = new Map(model);
        } else {
          threads.restart(each.threads);
          model = new Map(committed);
          expect(threads.contents()).toEqual(model);
        }
      }
      expect(threads.contents()).toEqual(model);
    },
  );
  fc.assert(property, { numRuns: 300, seed: 1 });
});

test('with 1% of the keys changing, no commit writes over 3% of the state, and the logs stay bounded', () => {
  const threads = new Threads(2, USUAL);
  const keys = 50_000;
  for (let key = 0; key < keys; key++) threads.put(0, `key-${key}`, key);
  const stateBytes = threads.commit();
  expect(threads.commit()).toBe(0);
  const sizes = [];
  for (let epoch = 0; epoch < 400; epoch++) {
    for (let key = epoch % 100; key < keys; key += 100) threads.put(0, `key-${key}`, epoch + key);
    expect(threads.commit()).toBeLessThan(0.03 * stateBytes);
    sizes.push(threads.logBytes / stateBytes);
  }
  expect(Math.max(...sizes)).toBeLessThan(4.2);
});

test('state that only grows is never written twice', () => {
  const threads = new Threads(1, USUAL);
  let written = 0;
  for (let epoch = 0; epoch < 100; epoch++) {
    for (let key = 0; key < 1000; key++) threads.put(0, epoch * 1000 + key, key);
    written += threads.commit();
  }
  expect(threads.committed.state).toHaveLength(1);
  expect(threads.logBytes).toBe(written);
});

test.each([
  ['a small key', (epoch: number) => epoch],
  ['a key that is larger than all the others', (epoch: number) => `${epoch}`.padEnd(100_000)],
])('the logs stay bounded while %s changes alone, even with frequent restarts', (_, valueAt) => {
  const threads = new Threads(2, USUAL);
  for (let key = 0; key < 2000; key++) threads.put(0, key, key);
  threads.put(0, 'busy', valueAt(0));
  const stateBytes = threads.commit();
  for (let epoch = 1; epoch < 1500; epoch++) {
    threads.put(0, 'busy', valueAt(epoch));
    threads.commit();
    if (epoch % 25 === 0) threads.restart(1 + ((epoch / 25) % 3));
    expect(threads.logBytes).toBeLessThan(10 * stateBytes);
    expect(threads.committed.state.length).toBeLessThan(60);
  }
  expect(threads.contents().size).toBe(2001);
});

test('the logs shrink at once when a large slot is dropped', () => {
  const threads = new Threads(1, USUAL);
  for (let key = 0; key < 50_000; key++) threads.put(key < 100 ? 2 : 1, key, key);
  const before = threads.commit();
  threads.journals[0].store.takeFirstSlot();
  threads.commit();
  expect(threads.logBytes).toBeLessThan(before / 100);
});

test('keys that come and go within an epoch are not written', () => {
  const threads = new Threads(1, USUAL);
  threads.put(0, 'old', 0);
  threads.commit();
  threads.slotOf(0, 'old').delete('old');
  for (let key = 0; key < 10_000; key++) {
    threads.put(0, key, key);
    threads.slotOf(0, key).delete(key);
  }
  expect(threads.commit()).toBeLessThan(1000);
});
