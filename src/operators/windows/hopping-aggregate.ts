/**
 * Hopping windows with no trigger. A record is added once, to the slice of records that lie in the same
 * windows. A slice waits under the end of its first window, then counts in its key's totals, and leaves
 * after its last window. A record that is late for some of its windows only has a later first one.
 */
import { emptyArray, repeated } from '../../core/arrays.js';
import type { Key } from '../../core/keys.js';
import type { KeyedStore } from '../../state/keyed-store.js';
import type { Tuple } from '../aggregates.js';
import type { Operator, OperatorContext, Output, Results } from '../operator.js';
import { firstOpenEnd, type Grid, gridOf } from './grid.js';
import type { Aggregation } from './rows.js';
import { noTotals, SliceColumns, type Totals } from './slice-columns.js';
import { type SavedRun, States } from './states.js';
import type { HoppingWindows } from './windows.js';

interface Waiting {
  readonly lastEnd: number;
  states: Tuple;
}

/** What a key has for one window: the slices that begin with it, and the totals that the one before has left. */
interface Turn {
  waiting: Waiting[];
  totals: Totals | null;
}

interface Saved extends SavedRun {
  readonly watermark: number;
}

const PIECE_ROWS = 2048;

export class HoppingAggregate implements Operator<Tuple, object> {
  /** A slot for each window's end. */
  private readonly turns: KeyedStore<Turn>;
  private readonly states: States;
  private readonly slices: SliceColumns;
  private readonly grid: Grid;
  private readonly takesStates: boolean;
  /** It is saved because totals can't go back to a closed window, as a new partition's records might ask. */
  private watermark: number;

  constructor(
    private readonly aggregation: Aggregation,
    windows: HoppingWindows,
    private readonly context: OperatorContext,
  ) {
    this.turns = context.store(1);
    this.states = new States(aggregation.aggregates, context);
    this.grid = gridOf(windows);
    this.slices = new SliceColumns(windows, this.states, aggregation.aggregates.width, context);
    this.takesStates = aggregation.aggregates.sendsStates(context);
    this.watermark = (context.restored as Saved | undefined)?.watermark ?? -Infinity;
  }

  onRecord(tuple: Tuple, out: Output<object>): void {
    const { grid, states, takesStates } = this;
    const { aggregates, latenessMs } = this.aggregation;
    const { key, time } = out;
    const lastEnd = grid.lastEndOf(time);
    if (lastEnd <= time) return;
    const watermark = Math.max(out.watermark, this.watermark);
    const firstEnd = firstOpenEnd(grid, time, watermark, latenessMs);
    try {
      if (!(firstEnd <= lastEnd)) out.countLate(watermark - latenessMs - grid.endAfter(time) + 1);
      else {
        const slot = this.turns.slot(firstEnd);
        const entry = slot.edit(key);
        const turn = entry < 0 ? undefined : slot.values[entry];
        const slice = turn?.waiting.find((each) => each.lastEnd === lastEnd);
        if (!slice) {
          // Most turns have one slice, and `push` would make room for many.
          const added = [{ lastEnd, states: takesStates ? tuple : states.add(null, tuple, time) }];
          if (turn) turn.waiting = turn.waiting.concat(added);
          else slot.add(key, [{ waiting: added, totals: null }]);
        } else if (takesStates) aggregates.merge(slice.states, 0, tuple);
        else slice.states = states.add(states.draft(slice.states), tuple, time);
      }
    } catch (error) {
      out.reject(takesStates ? { key } : aggregates.recordOf(tuple), error);
    }
  }

  dueAt(): number {
    return this.turns.firstSlot() + this.aggregation.latenessMs;
  }

  *onDue(watermark: number, out: Output<object>): Generator<Results> {
    while (this.dueAt() <= watermark && this.dueAt() < Infinity)
      yield* this.close(this.turns.firstSlot(), out);
  }

  onWatermark(watermark: number, out: Output<object>): void {
    // The end of input leaves no slice, so a later run may begin anywhere.
    this.watermark = watermark === Infinity ? -Infinity : Math.max(this.watermark, watermark);
    out.advance(watermark - this.aggregation.latenessMs);
  }

  save(): Saved {
    return { ...this.states.save(), watermark: this.watermark };
  }

  private *close(end: number, out: Output<object>): Generator<Results> {
    const { aggregates, fields, isKeyed } = this.aggregation;
    const start = this.grid.startOf(end);
    const keys = emptyArray<Key>();
    const columns = Array.from({ length: aggregates.width }, () => emptyArray());
    function* flush(): Generator<Results> {
      if (keys.length === 0) return;
      const ties = keys.splice(0);
      const bounds = [start, end].map((time) => repeated(ties.length, time));
      const results = columns.map((column) => column.splice(0));
      yield { time: end - 1, ties, fields, columns: [...(isKeyed ? [ties] : []), ...bounds, ...results] };
    }

    for (const page of this.turns.takeFirstSlot()) {
      for (const entry of page.entries) {
        const key = page.keys[entry];
        try {
          const results = this.takeTurn(key, end, page.values[entry]);
          for (let i = 0; i < results.length; i++) columns[i].push(results[i]);
          keys.push(key);
        } catch (error) {
          yield* flush();
          out.reject({ key, start, end }, error, { time: end - 1, tie: key });
        }
        if (keys.length < PIECE_ROWS) continue;
        yield* flush();
        this.context.release();
      }
      this.context.release();
    }
    this.slices.free(end, this.context.release);
    yield* flush();
  }

  /** Gives the results of one key's window, and hands its totals on to the next even if they throw. */
  private takeTurn(key: Key, end: number, turn: Turn): unknown[] {
    const { slices } = this;
    const totals = turn.totals ?? noTotals();
    try {
      // Which of them began first may depend on how partitions interleave.
      if (turn.waiting.length > 1) turn.waiting.sort((a, b) => a.lastEnd - b.lastEnd);
      for (const { lastEnd, states } of turn.waiting) slices.push(key, totals, lastEnd, states);
      return this.states.results(slices.total(key, totals, end));
    } finally {
      slices.drop(key, totals, end);
      if (totals.lastEnd > end) {
        const slot = this.turns.slot(this.grid.endAfter(end));
        const entry = slot.edit(key);
        if (entry < 0) slot.add(key, [{ waiting: [], totals }]);
        else slot.values[entry].totals = totals;
      }
    }
  }
}
