import type { Key } from '../../core/keys.js';
import { BEFORE_ALL, setAddress, slotOf } from './address.js';
import { Fingerprint } from './bloom-filter.js';
import { ByteWriter, compareSpans, copySpan, type Span } from './bytes.js';
import { Cursor } from './cursor.js';
import { MergedCursor } from './merged-cursor.js';
import { CHANGED, DELETED, Run, RunWriter } from './run.js';

/** This many runs of one level are merged into one of the next. More means less copying, but slower searches. */
const RUNS_PER_LEVEL = 8;
/** When nobody searches, runs are merged only so that they don't take too many open files. */
const MAX_UNMERGED_RUNS = 128;

/** All that is on disk: a stack of runs, in which the newest record of an address counts. */
export class RunStack {
  /** Newest first. The list is replaced whenever a cursor that was made from it is out of date. */
  runs: readonly Run[] = [];
  /** For each run whose file is open, how many need it: this stack, and the readers of taken slots. */
  private readonly holders = new Map<Run, number>();
  /** No entry is below this address, so the deletions there are passed only once. */
  private lowestAddress = BEFORE_ALL;
  /** Stands on the lowest entry, or before it. */
  private head: MergedCursor | undefined;
  private finder: Cursor | undefined;
  private readonly address = new ByteWriter();
  private readonly fingerprint = new Fingerprint();

  constructor(private readonly folder: string) {}

  /** Including those that are hidden, deleted or taken. */
  get records(): number {
    return this.runs.reduce((sum, run) => sum + run.records, 0);
  }

  /** The record of an entry, until the next call. */
  find(slot: number, key: Key): Cursor | undefined {
    if (this.runs.length === 0) return undefined;
    const address = setAddress(this.address, slot, key);
    const fingerprint = this.fingerprint.of(address);
    for (const run of this.runs) {
      if (slot <= run.takenThrough || !run.filter.mayHave(fingerprint)) continue;
      this.finder ??= new Cursor(run);
      this.finder.run = run;
      if (this.finder.find(address)) return this.finder.isDeleted ? undefined : this.finder;
    }
    return undefined;
  }

  /** Puts a new run on top, which `fill` writes. */
  push(maxRecords: number, fill: (writer: RunWriter) => void): void {
    const run = this.write(0, maxRecords, fill);
    this.replace(0, run);
    if (run.firstLive && compareSpans(run.firstLive, this.lowestAddress) < 0) {
      this.lowestAddress = run.firstLive;
    }
  }

  /** `isSearched` is false while restoring. */
  mergeFullLevels(isSearched: boolean): void {
    const count = isSearched ? RUNS_PER_LEVEL : MAX_UNMERGED_RUNS;
    for (let level = 0; this.runs[count - 1]?.level === level; level++) this.merge(count, level + 1);
  }

  /** Leaves one run, with nothing in it that is no longer needed. Only the next call merges that again. */
  compact(): void {
    this.merge(this.runs.length, Infinity);
  }

  /** The lowest slot that has an entry, not counting those that the cache has deleted. */
  firstSlot(isDeletedInCache: (address: Span) => boolean): number {
    if (this.runs.length === 0) return Infinity;
    this.head ??= new MergedCursor(this.runs, this.lowestAddress);
    let { record } = this.head;
    while (record && (record.isDeleted || isDeletedInCache(record))) record = this.head.next();
    return record ? slotOf(record) : Infinity;
  }

  /** Removes `slot`, which `firstSlot` has just shown that no entry is below. Gives its records, if any. */
  take(slot: number): Iterable<Cursor> | undefined {
    const { runs, head } = this;
    for (const run of runs) run.takenThrough = Math.max(run.takenThrough, slot);
    this.runs = [...runs];
    if (!head?.record || slotOf(head.record) !== slot) return undefined;
    this.head = undefined;
    for (const run of runs) this.hold(run);
    return this.readTaken(slot, head, this.runs);
  }

  markSaved(): void {
    for (const run of this.runs) run.hasChanges = false;
  }

  close(): void {
    for (const run of this.holders.keys()) run.file.close();
    this.holders.clear();
    this.runs = [];
    this.head = undefined;
  }

  private *readTaken(slot: number, cursor: MergedCursor, runs: readonly Run[]): Generator<Cursor> {
    try {
      for (let { record } = cursor; record && slotOf(record) === slot; record = cursor.next()) {
        if (!record.isDeleted) yield record;
      }
      // Timers have many small slots, and a search of all runs for each would be slow.
      if (runs === this.runs) this.head = cursor;
    } finally {
      for (const run of runs) this.letGo(run);
    }
  }

  /** Merges the newest `count` runs. */
  private merge(count: number, level: number): void {
    const inputs = this.runs.slice(0, count);
    const hasOlder = count < this.runs.length;
    const maxRecords = inputs.reduce((sum, run) => sum + run.records, 0);
    const merged = this.write(level, maxRecords, (writer) => {
      const cursor = new MergedCursor(inputs, BEFORE_ALL, true);
      for (let { record } = cursor; record; record = cursor.next()) {
        const { isDeleted, isChanged } = record;
        if (isDeleted ? !hasOlder && !isChanged : record.isTaken) continue;
        const flags = (isDeleted ? DELETED : 0) | (isChanged ? CHANGED : 0);
        writer.add(flags, record, record.bytes, record.end, record.recordEnd);
      }
    });
    this.replace(count, merged);
    for (const run of inputs) this.letGo(run);
  }

  private write(level: number, maxRecords: number, fill: (writer: RunWriter) => void): Run {
    const run = new Run(this.folder, level, maxRecords);
    const writer = new RunWriter(run);
    try {
      fill(writer);
      writer.finish();
      if (run.records > 0) this.hold(run);
    } finally {
      if (!this.holders.has(run)) run.file.close();
    }
    return run;
  }

  private hold(run: Run): void {
    this.holders.set(run, (this.holders.get(run) ?? 0) + 1);
  }

  private letGo(run: Run): void {
    const holders = this.holders.get(run) ?? 0;
    if (holders > 1) this.holders.set(run, holders - 1);
    else if (this.holders.delete(run)) run.file.close();
  }

  /** Puts `run` in the place of the newest `count`. */
  private replace(count: number, run: Run): void {
    this.runs = [...(run.records > 0 ? [run] : []), ...this.runs.slice(count)];
    if (this.head?.record) this.lowestAddress = copySpan(this.head.record);
    this.head = undefined;
    this.finder = undefined;
  }
}
