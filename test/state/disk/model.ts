import { deepStrictEqual, ok, strictEqual } from 'node:assert';
import { compareKeys, encodeKey, type Key } from '../../../src/core/keys.js';
import type { Page, StoreEngine } from '../../../src/state/keyed-store.js';

interface Entry {
  readonly slot: number;
  readonly key: Key;
  readonly values: readonly number[];
}

export interface Write {
  readonly kind: 'put' | 'delete' | 'find';
  readonly slot: number;
  readonly key: Key;
}

export type Step =
  | Write
  | { readonly kind: 'take'; readonly meanwhile: readonly Write[] }
  | { readonly kind: 'entries'; readonly meanwhile: readonly Write[] }
  | { readonly kind: 'commit'; readonly sweepPages: number }
  | { readonly kind: 'drop'; readonly slot: number; readonly onlyStrings: boolean }
  | { readonly kind: 'release' | 'first' | 'restore' };

interface Commit {
  readonly dropped: readonly number[];
  readonly deleted: readonly { slot: number; key: Key }[];
  readonly entries: readonly Entry[];
}

const idOf = ({ slot, key }: { slot: number; key: Key }): string => `${slot} ${encodeKey(key)}`;
const sorted = (entries: Iterable<Entry>): Entry[] =>
  [...entries].sort((a, b) => a.slot - b.slot || compareKeys(a.key, b.key));

/** Does each step to a store and to a plain `Map`, and throws when they disagree. It keeps a log as a journal would. */
export class CheckedStore {
  private store: StoreEngine<number>;
  private model = new Map<string, Entry>();
  private saved = new Map<string, Entry>();
  private readonly written = new Set<string>();
  private log: Commit[] = [];
  /** When a sweep ends, the commits before its first page are discarded. */
  private sweep: { pages: Iterator<Page<number>>; firstCommit: number } | undefined;
  private counter = 0;
  /** A size need not be right until the store has been released. */
  private isJustRestored = false;

  constructor(private readonly open: () => StoreEngine<number>) {
    this.store = open();
  }

  run(steps: readonly Step[]): void {
    try {
      for (const step of steps) {
        this.step(step);
        if (step.kind === 'release') this.isJustRestored = false;
        if (!this.isJustRestored) strictEqual(this.store.size, this.model.size);
      }
      this.commit(0);
      this.restore();
      while (this.model.size > 0) this.take([]);
      this.checkFirst();
    } finally {
      this.store.close();
    }
  }

  private step(step: Step): void {
    if ('key' in step) this.write(step);
    else if (step.kind === 'take') this.take(step.meanwhile);
    else if (step.kind === 'entries') this.checkEntries(step.meanwhile);
    else if (step.kind === 'commit') this.commit(step.sweepPages);
    else if (step.kind === 'drop') this.drop(step.slot, step.onlyStrings);
    else if (step.kind === 'release') this.store.release();
    else if (step.kind === 'first') this.checkFirst();
    else this.restore();
  }

  private write({ kind, slot: number, key }: Write): void {
    const { width } = this.store;
    const id = idOf({ slot: number, key });
    const slot = this.store.slot(number);
    if (kind === 'delete') {
      slot.delete(key);
      this.model.delete(id);
      return;
    }
    const entry = kind === 'find' ? slot.find(key) : slot.edit(key);
    const found = entry < 0 ? undefined : slot.values.slice(entry * width, (entry + 1) * width);
    deepStrictEqual(found, this.model.get(id)?.values);
    if (kind === 'find') return;
    const values = Array.from({ length: width }, () => this.counter++);
    if (entry < 0) slot.add(key, values);
    else slot.values.splice(entry * width, width, ...values);
    this.model.set(id, { slot: number, key, values });
    this.written.add(id);
  }

  private checkFirst(): number {
    const first = Math.min(...Array.from(this.model.values(), ({ slot }) => slot));
    strictEqual(this.store.firstSlot(), first);
    return first;
  }

  private take(meanwhile: readonly Write[]): void {
    const first = this.checkFirst();
    if (first === Infinity) return;
    const expected = sorted(this.model.values()).filter(({ slot }) => slot === first);
    for (const entry of expected) this.model.delete(idOf(entry));
    const pages = this.store.takeFirstSlot();
    const others = meanwhile.filter(({ slot }) => slot !== first);
    const disturb = (): void => {
      for (const write of others) {
        this.write(write);
        this.store.release();
      }
      if (others.length > 1) this.checkFirst();
    };
    disturb();
    deepStrictEqual(this.read(pages, disturb), expected);
  }

  private checkEntries(meanwhile: readonly Write[]): void {
    const entries = this.read(this.store.entries(), () => {
      for (const write of meanwhile) this.write({ ...write, kind: 'find' });
    });
    deepStrictEqual(sorted(entries), sorted(this.model.values()));
  }

  private commit(sweepPages: number): void {
    const { store, model } = this;
    const deleted: { slot: number; key: Key }[] = [];
    for (const { slot, keys } of store.deleted()) {
      for (const key of keys) deleted.push({ slot, key });
      store.release();
    }
    const entries = this.read(store.changed());
    const expected = new Set([...this.written].filter((id) => model.has(id)));
    deepStrictEqual(new Set(entries.map(idOf)), expected);
    for (const id of deleted.map(idOf)) ok(!model.has(id) || expected.has(id));

    let firstNeeded = 0;
    for (let i = 0; i < sweepPages && firstNeeded === 0; i++) {
      this.sweep ??= { pages: store.sweep(2), firstCommit: this.log.length };
      const next = this.sweep.pages.next();
      if (next.done) {
        firstNeeded = this.sweep.firstCommit;
        this.sweep = undefined;
      } else {
        ok(next.value.entries.length <= 2);
        entries.push(...this.read([next.value]));
      }
    }
    for (const entry of entries) deepStrictEqual(entry, model.get(idOf(entry)));
    this.log = [...this.log, { dropped: [...store.dropped()], deleted, entries }].slice(firstNeeded);
    store.markSaved();
    this.written.clear();
    this.saved = new Map(model);
  }

  /** As when restoring a share of the keys. The log then begins anew. */
  private drop(slot: number, onlyStrings: boolean): void {
    this.restore();
    const matches = (key: Key): boolean => !onlyStrings || typeof key === 'string';
    this.store.drop(slot, onlyStrings ? matches : undefined);
    this.store.markSaved();
    for (const [id, entry] of this.model)
      if (entry.slot === slot && matches(entry.key)) this.model.delete(id);
    this.saved = new Map(this.model);
    this.log = [{ dropped: [], deleted: [], entries: [...this.model.values()] }];
  }

  private restore(): void {
    this.store.close();
    const store = this.open();
    this.store = store;
    for (const { dropped, deleted, entries } of this.log) {
      // A journal may end an epoch between the commits that it replays, or only after the last.
      if (this.counter % 3 !== 0) store.markSaved();
      for (const slot of dropped) store.drop(slot);
      for (const { slot, key } of deleted) store.slot(slot).delete(key);
      for (const { slot, key, values } of entries) {
        store.load({
          slot,
          keys: ['unused', key],
          values: [...values, ...values],
          entries: Int32Array.of(1),
        });
      }
    }
    store.markSaved();
    this.model = new Map(this.saved);
    this.written.clear();
    this.sweep = undefined;
    this.isJustRestored = true;
  }

  /** Reads each page only after all have been given, to show that they stay valid. */
  private read(pages: Iterable<Page<number>>, between?: () => void): Entry[] {
    const { width } = this.store;
    const given: Page<number>[] = [];
    for (const page of pages) {
      given.push(page);
      between?.();
      this.store.release();
    }
    return given.flatMap(({ slot, keys, values, entries }) =>
      Array.from(entries, (i) => ({ slot, key: keys[i], values: values.slice(i * width, (i + 1) * width) })),
    );
  }
}
