/** The result is the first `offset + limit` rows of each partition, less its first `offset` rows. */
import type { Key } from '../../../core/keys.js';
import type { KeyedStore } from '../../../state/keyed-store.js';
import { KeyedValues } from '../../../state/keyed-values.js';
import { SortedLists } from '../../../state/sorted-lists.js';
import { type Clocks, valueOfBound } from '../../plan/bound.js';
import type { Top } from '../../plan/plan.js';
import { columnsOf, positionOf } from '../../plan/shape.js';
import type { Row } from '../../values/types.js';
import { DeltaBuilder, NOTHING } from '../delta.js';
import { Alarms, momentOf } from '../ordered/alarms.js';
import { ByKey, Changes } from '../ordered/changes.js';
import type { Layout } from '../ordered/layout.js';
import type { Delta, Step, StepContext } from '../step.js';
import { Candidates } from './candidates.js';
import { type Cut, Prefix, type Report, type WeightedRows } from './prefix.js';
import { ShortTops } from './short-tops.js';

interface Cuts {
  readonly start: Cut | undefined;
  readonly end: Cut;
}

const NO_CHANGES: Delta = { rows: [], weights: [] };

export class IncrementalTop implements Step {
  private readonly store: KeyedStore<unknown>;
  private readonly lists: WeightedRows;
  private readonly cuts: KeyedValues<Cuts>;
  private readonly expiry: { readonly alarms: Alarms; readonly position: number } | undefined;
  /** A partition is here until it first grows long, and then in `lists` until it is empty. */
  private readonly short: ShortTops | undefined;
  private readonly skipped: Prefix;
  private readonly taken: Prefix;
  private readonly pending: ByKey<Changes>;

  constructor(
    private readonly plan: Top,
    private readonly layout: Layout,
    private readonly isAppendOnly: boolean,
    context: StepContext,
  ) {
    const { offset, limit, withTies, expiry, input } = plan;
    this.store = context.store(1, 'rows', 'plain');
    this.lists = new SortedLists(this.store, layout.order);
    this.cuts = new KeyedValues(context.store(1, 'cuts', 'plain'));
    this.expiry = expiry && {
      alarms: new Alarms(context.store(0, 'alarms')),
      position: positionOf(expiry.column, columnsOf(input)),
    };
    if (!withTies && !expiry && !isAppendOnly)
      this.short = new ShortTops(plan, layout.order, context.store(1, 'short', 'plain'));
    this.skipped = new Prefix(this.lists, layout, offset);
    this.taken = new Prefix(this.lists, layout, offset + limit);
    this.pending = new ByKey(layout.keyOf, (key) => {
      if (!isAppendOnly) return new Changes();
      const end = this.cuts.get(key)?.end;
      return new Candidates(
        layout,
        offset + limit,
        withTies,
        end?.size === offset + limit ? end.row : undefined,
      );
    });
  }

  take(delta: Delta): Iterable<Delta> {
    this.pending.add(delta);
    return NOTHING;
  }

  *settle(clocks: Clocks): Iterable<Delta> {
    const out = new DeltaBuilder();
    for (const [key, changes] of this.pending.take()) {
      if (changes.net(this.layout.order).rows.length === 0) continue;
      const { rows, weights } = this.applyIfShort(key, changes, out) ? NO_CHANGES : this.apply(key, changes);
      for (let i = 0; i < rows.length; i++) {
        out.add(rows[i], weights[i]);
        if (out.isFull) yield* out.take();
      }
      if (out.isFull) yield* out.take();
      this.store.release();
      this.short?.store.release();
    }
    yield* out.take();
    if (!this.plan.expiry || !this.expiry) return;
    for (const key of this.expiry.alarms.due(valueOfBound(this.plan.expiry.bound, clocks))) {
      this.lists.clear(key);
      this.cuts.delete(key);
    }
  }

  /** Tells whether it has. A partition that would no longer be short moves to `lists`, as it is. */
  private applyIfShort(key: Key, changes: Changes, out: DeltaBuilder): boolean {
    const { short } = this;
    if (!short || this.cuts.get(key)) return false;
    if (short.apply(key, changes, out)) return true;
    this.apply(key, short.take(key));
    return false;
  }

  /** Gives what changes in the result. */
  private apply(key: Key, changes: Changes): Changes {
    const { lists, taken, expiry } = this;
    lists.merge(key, changes.rows, (i, weight = 0) => weight + changes.weights[i] || undefined);
    const before = this.cuts.get(key);
    const result = new Changes();
    const report: Report = (row, weight) => result.add(row, weight);
    const start = this.skipped.follow(key, before?.start, changes, (row, weight) => report(row, -weight));
    const end = this.plan.withTies
      ? taken.followWithTies(key, before?.end, changes, report)
      : taken.follow(key, before?.end, changes, report);
    if (!end) this.cuts.delete(key);
    else if (!isSame(start, before?.start) || !isSame(end, before?.end)) this.cuts.set(key, { start, end });
    if (end && this.isAppendOnly) this.dropBeyond(key, end.row);
    if (expiry && !(before && end)) {
      const moment = momentOf(changes.rows[0][expiry.position]);
      expiry.alarms.move(key, before && moment, end && moment);
    }
    return result.net(this.layout.order);
  }

  private dropBeyond(key: Key, last: Row): void {
    const compare = this.plan.withTies ? this.layout.peers : this.layout.order;
    const beyond: Row[] = [];
    for (const [row] of this.lists.descending(key)) {
      if (compare(row, last) <= 0) break;
      beyond.push(row);
    }
    this.lists.merge(key, beyond.reverse(), () => undefined);
  }
}

function isSame(a: Cut | undefined, b: Cut | undefined): boolean {
  return a?.row === b?.row && a?.copies === b?.copies && a?.size === b?.size;
}
