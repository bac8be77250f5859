import { isDeepStrictEqual } from 'node:util';
import { compareKeys, type Key, KeyMap, toKey } from '../../core/keys.js';
import { Wakeup } from '../../core/promises.js';
import type { Records } from '../../mailbox/records.js';
import type { Outcome, Port } from './port.js';
import { pullIterator } from './pull-iterator.js';

/** A row that entered a view (`weight` 1) or left it (-1). An update is one of each. */
export interface Change<Row> {
  readonly row: Row;
  readonly weight: 1 | -1;
  readonly epoch: number;
}

/** The rows of a view at one commit. */
export interface ViewSnapshot<K, Row> {
  get(key: K): Promise<Row | undefined>;
  /** In key order. */
  rows(): Promise<Row[]>;
}

/**
 * A table that a pipeline returned, as of the last commit.
 *
 * @example
 * await job.flush();
 * const ada = await job.views.totals.get('ada');
 */
export interface View<K, Row> extends ViewSnapshot<K, Row> {
  /** The current rows, and then each change. A reader that falls far behind skips to the newest rows. */
  changes(): AsyncIterableIterator<Change<Row>>;
}

interface Row {
  readonly key: Key;
}

/** The rows as they were when a snapshot was taken, for the keys that changed before the next one was. */
interface Version {
  readonly before: KeyMap<{ readonly row: Row | undefined }>;
  next: Version | undefined;
}

interface Follower {
  changes: Change<Row>[];
  readonly news: Wakeup;
}

const MIN_CHANGES_KEPT = 4096;

export class ViewPort implements Port {
  private readonly rows = new KeyMap<Row>();
  private open: (readonly Row[])[] = [];
  private prepared: (readonly Row[])[] = [];
  private epoch = 0;
  private outcome: Outcome | undefined;
  /** Versions point only forward, so one is freed with the last snapshot that is as old. */
  private version: Version | undefined;
  private readonly followers = new Set<Follower>();

  readonly handle: View<Key, Row> = { ...this.reader(undefined), changes: () => this.follow() };

  write(rows: Records): void {
    this.open.push(rows.items as readonly Row[]);
  }

  prepare(): void {
    this.prepared = this.open;
    this.open = [];
  }

  commit(epoch: number): void {
    this.epoch = epoch;
    for (const rows of this.prepared) for (const row of rows) this.put(row);
    this.prepared = [];
    for (const follower of this.followers) {
      if (follower.changes.length > Math.max(MIN_CHANGES_KEPT, 4 * this.rows.size)) {
        follower.changes = netChanges(follower.changes, epoch);
      }
      if (follower.changes.length > 0) follower.news.notify();
    }
  }

  rollBack(): void {
    this.open = [];
    this.prepared = [];
  }

  end(outcome: Outcome): void {
    this.outcome = outcome;
    for (const follower of this.followers) follower.news.notify();
  }

  snapshot(): ViewSnapshot<Key, Row> {
    if (!this.version || this.version.before.size > 0) {
      const version: Version = { before: new KeyMap(), next: undefined };
      if (this.version) this.version.next = version;
      this.version = version;
    }
    return this.reader(this.version);
  }

  private put(row: Row): void {
    const { rows, version, followers, epoch } = this;
    const old = version || followers.size > 0 ? rows.get(row.key) : undefined;
    // Readers and snapshots all get this one object.
    rows.set(row.key, Object.freeze(row));
    if (version && !version.before.get(row.key)) version.before.set(row.key, { row: old });
    if (followers.size === 0 || isDeepStrictEqual(old, row)) return;
    for (const { changes } of followers) {
      if (old) changes.push({ row: old, weight: -1, epoch });
      changes.push({ row, weight: 1, epoch });
    }
  }

  private reader(asOf: Version | undefined): ViewSnapshot<Key, Row> {
    const get = (key: Key): Row | undefined => {
      for (let version = asOf; version; version = version.next) {
        const before = version.before.get(key);
        if (before) return before.row;
      }
      return this.rows.get(key);
    };
    return {
      get: async (key) => get(toKey(key)),
      rows: async () => (asOf ? this.sortedRows().flatMap(({ key }) => get(key) ?? []) : this.sortedRows()),
    };
  }

  private sortedRows(): Row[] {
    return this.rows.values().sort((a, b) => compareKeys(a.key, b.key));
  }

  private follow(): AsyncIterableIterator<Change<Row>> {
    const { epoch } = this;
    const follower: Follower = {
      changes: this.sortedRows().map((row) => ({ row, weight: 1, epoch })),
      news: new Wakeup(),
    };
    this.followers.add(follower);
    return pullIterator({
      take: () => follower.changes.splice(0),
      outcome: () => this.outcome,
      news: follower.news,
      leave: () => this.followers.delete(follower),
    });
  }
}

/** For each key, the row that the reader last saw leaves, and the newest one enters. */
function netChanges(changes: readonly Change<Row>[], epoch: number): Change<Row>[] {
  const byKey = new KeyMap<{ readonly first: Change<Row>; last: Change<Row> }>();
  for (const change of changes)
    byKey.set(change.row.key, { first: byKey.get(change.row.key)?.first ?? change, last: change });
  return byKey
    .values()
    .flatMap(({ first, last }) => (first.weight < 0 ? [first, last] : [last]))
    .map((change) => ({ ...change, epoch }));
}
