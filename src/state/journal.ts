/**
 * Saves a keyed store as a log of what changed in each epoch, and restores it from such logs.
 *
 * Left alone, the log would grow for ever. So once it is twice the size of the state, a new log is
 * begun, and with each epoch's changes some unchanged entries are swept into it too. When the sweep
 * has been through the store, the new log holds everything and the older ones can go. No epoch has
 * to stop and copy the whole state.
 *
 *   old log:  Δ Δ Δ Δ Δ Δ                          deleted here ┐
 *   new log:              Δ+sweep  Δ+sweep  Δ+sweep  Δ+last sweep  Δ Δ …
 */
import { type Key, keyGroupOf } from '../core/keys.js';
import { type Changes, decodeChunk, encodeChunk } from './chunk.js';
import type { GroupRange } from './key-groups.js';
import type { Contents, Page, StoreEngine } from './keyed-store.js';

export interface Compaction {
  /** A log may be this much larger than twice the state. */
  readonly slackBytes: number;
  /** How many entries a sweep takes at a time. */
  readonly pageEntries: number;
}

export interface Chunk {
  readonly bytes: Uint8Array;
  /** True for the first chunk of a sweep, which must begin a new log. */
  readonly beginsSweep: boolean;
}

/** The bytes that a sweep writes for each byte of changes. */
const SWEEP_RATE = 1.5;
/** A log that is this many times the state, as after a large window has closed, is swept in one go. */
const URGENT_RATIO = 6;
const CHUNK_BYTES = 2 * 1024 * 1024;
const FIRST_CHUNK_ENTRIES = 1024;
/** About what a chunk of no entries takes. */
const EMPTY_CHUNK_BYTES = 400;

interface Written {
  bytes: number;
  entries: number;
  /** The part of `bytes` that is entries. */
  entryBytes: number;
}

interface Sweep<V> extends Written {
  readonly pages: Iterator<Page<V>>;
  creditBytes: number;
  isOver: boolean;
}

export class Journal<V> {
  /** All that a restore of this store would read, and so all that this store keeps from being deleted. */
  private logBytes = 0;
  /** What an entry takes in a log, on average. */
  private bytesPerEntry = 0;
  private savedSize = 0;
  private chunkEntries = FIRST_CHUNK_ENTRIES;
  private sweep: Sweep<V> | undefined;
  private isSweepNew = false;

  constructor(
    readonly store: StoreEngine<V>,
    private readonly compaction: Compaction,
    private readonly contents: Contents = 'any',
  ) {}

  /**
   * Applies one log, a chunk for each step. Of its keys only those in `groups` count, because the
   * rest are not `ours` any more, or have been swept into a later log.
   */
  *restore(chunks: Iterable<Uint8Array>, groups: readonly GroupRange[], ours: GroupRange): Generator<void> {
    const { store } = this;
    const isAllOurs = groups[0][0] === ours[0] && groups[0][1] === ours[1];
    const counts = (key: Key): boolean => {
      const group = keyGroupOf(key);
      for (let i = 0; i < groups.length; i++) if (group >= groups[i][0] && group < groups[i][1]) return true;
      return false;
    };
    // Each restart begins a log, so each log counts for something, or small ones would pile up.
    this.logBytes += this.compaction.slackBytes / 16;
    for (const bytes of chunks) {
      const { dropped, deleted, pages } = decodeChunk<V>(bytes);
      for (const slot of dropped) store.drop(slot, isAllOurs ? undefined : counts);
      for (const { slot, keys } of deleted)
        for (const key of keys) if (counts(key)) store.slot(slot).delete(key);
      for (const page of pages) {
        const entries = page.entries.filter((entry) => counts(page.keys[entry]));
        if (entries.length > 0) store.load({ ...page, entries });
      }
      this.logBytes += bytes.length;
      this.noteGrowth(weigh(bytes, countEntries(pages)));
      store.markSaved();
      yield;
    }
  }

  /** Comes after the last log. */
  endRestore(): void {
    this.store.release();
    this.savedSize = this.store.size;
  }

  /** What it saves from now on goes to a new log. A sweep can't go on there, as that log would lack its start. */
  beginLog(): void {
    this.sweep = undefined;
    this.logBytes += this.compaction.slackBytes / 16;
  }

  /** Ends an epoch. Returns true if that ends a sweep, so that the logs before its own can go. */
  *save(): Generator<Chunk, boolean> {
    const { store, compaction } = this;
    const begins = !this.sweep && this.exceeds(2);
    this.isSweepNew = begins;
    const changes = yield* this.write(this.changes());
    this.noteGrowth(changes);
    const sweeps = changes.bytes > 0 || this.exceeds(URGENT_RATIO);
    if (begins && sweeps) {
      const pages = store.sweep(compaction.pageEntries);
      this.sweep = { ...changes, bytes: 0, pages, creditBytes: 0, isOver: false };
    }
    const isOver = !!this.sweep && sweeps && (yield* this.sweepOn(this.sweep, changes.bytes));
    store.markSaved();
    return isOver;
  }

  private *sweepOn(sweep: Sweep<V>, changedBytes: number): Generator<Chunk, boolean> {
    sweep.creditBytes += this.exceeds(URGENT_RATIO) ? Infinity : SWEEP_RATE * changedBytes;
    const swept = yield* this.write(this.inChunks(this.sweptPages(sweep)));
    sweep.creditBytes -= swept.bytes;
    sweep.bytes += changedBytes + swept.bytes;
    sweep.entries += swept.entries;
    sweep.entryBytes += swept.entryBytes;
    if (!sweep.isOver) return false;
    this.sweep = undefined;
    this.logBytes = sweep.bytes;
    if (sweep.entries > 0) this.bytesPerEntry = sweep.entryBytes / sweep.entries;
    return true;
  }

  private *sweptPages(sweep: Sweep<V>): Generator<Page<V>> {
    // Entries may have grown since they were added, and what this sweep has met is the better guess.
    const bytesEach = Math.max(this.bytesPerEntry, sweep.entryBytes / (sweep.entries || 1));
    for (let left = sweep.creditBytes; left > 0; ) {
      const { done, value } = sweep.pages.next();
      sweep.isOver = done === true;
      if (done) return;
      left -= value.entries.length * bytesEach;
      yield value;
    }
  }

  private exceeds(ratio: number): boolean {
    return this.logBytes > ratio * this.store.size * this.bytesPerEntry + this.compaction.slackBytes;
  }

  /** New entries are taken to be as large as those that were written with them. */
  private noteGrowth({ entries, entryBytes }: Written): void {
    const { size } = this.store;
    if (size > this.savedSize && entries > 0) {
      this.bytesPerEntry += (entryBytes / entries - this.bytesPerEntry) * (1 - this.savedSize / size);
    }
    this.savedSize = size;
  }

  private *changes(): Generator<Changes<V>> {
    const { store } = this;
    let dropped = store.dropped();
    let deleted: Changes<V>['deleted'][number][] = [];
    let count = 0;
    for (const deletions of store.deleted()) {
      if (deletions.keys.length > 0) deleted.push(deletions);
      count += deletions.keys.length;
      if (count < this.chunkEntries) continue;
      yield { dropped, deleted, pages: [] };
      [dropped, deleted, count] = [[], [], 0];
    }
    for (const { pages } of this.inChunks(store.changed())) {
      yield { dropped, deleted, pages };
      [dropped, deleted] = [[], []];
    }
    if (dropped.length + deleted.length > 0) yield { dropped, deleted, pages: [] };
  }

  /** Joins small pages, and cuts large ones. */
  private *inChunks(all: Iterable<Page<V>>): Generator<Changes<V>> {
    let pages: Page<V>[] = [];
    let room = this.chunkEntries;
    for (const page of all) {
      for (let start = 0; start < page.entries.length; ) {
        const entries = page.entries.subarray(start, start + room);
        pages.push({ ...page, entries });
        start += entries.length;
        room -= entries.length;
        if (room > 0) continue;
        yield { dropped: [], deleted: [], pages };
        [pages, room] = [[], this.chunkEntries];
      }
    }
    if (pages.length > 0) yield { dropped: [], deleted: [], pages };
  }

  private *write(all: Iterable<Changes<V>>): Generator<Chunk, Written> {
    const total: Written = { bytes: 0, entries: 0, entryBytes: 0 };
    for (const changes of all) {
      const bytes = encodeChunk(changes, this.store.width, this.contents);
      const { entries, entryBytes } = weigh(bytes, countEntries(changes.pages));
      total.bytes += bytes.length;
      total.entries += entries;
      total.entryBytes += entryBytes;
      this.logBytes += bytes.length;
      if (entries > 0)
        this.chunkEntries = Math.min(16_000, Math.ceil((CHUNK_BYTES * entries) / bytes.length));
      yield { bytes, beginsSweep: this.isSweepNew };
      this.isSweepNew = false;
    }
    return total;
  }
}

function countEntries(pages: readonly Page<unknown>[]): number {
  return pages.reduce((total, page) => total + page.entries.length, 0);
}

function weigh({ length }: Uint8Array, entries: number): Written {
  const entryBytes = entries === 0 ? 0 : Math.max(8 * entries, length - EMPTY_CHUNK_BYTES);
  return { bytes: length, entries, entryBytes };
}
