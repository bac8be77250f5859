import { filled } from '../../core/arrays.js';
import { copyState } from '../../core/copy.js';
import { compareKeys, type Key } from '../../core/keys.js';
import type { Aggregates, Tuple } from '../aggregates.js';
import type { Fold } from '../aggregator.js';
import type { OperatorContext } from '../operator.js';

/** What `States` keeps through a commit, beside the stores. */
export interface SavedRun {
  readonly run: number;
}

const GROWING_KINDS = ['toArray', 'countDistinct', 'custom'];

/** True if the result depends on the order in which records of different times came. */
export function ranksByArrival(fold: Fold): boolean {
  return fold.kind.startsWith('topK');
}

/**
 * The aggregators of a window, for states that are merged in order of time and used more than once.
 * `null` stands for the states of no records.
 */
export class States {
  /** True if a state may be as large as the records in it. */
  private readonly mayGrow: boolean;
  private readonly folds: readonly Fold[];
  private readonly blank: Tuple;
  private readonly needsUndo: boolean;
  /** Counts the job's starts. In one run a key stays with one actor, so `[run, arrivals]` orders its records. */
  private readonly run: number;
  private arrivals = 0;

  constructor(aggregates: Aggregates, context: OperatorContext) {
    this.folds = Object.values(aggregates.named).map((fold) =>
      ranksByArrival(fold) ? this.withArrivals(fold as Fold<unknown, object | null, object[]>) : fold,
    );
    this.mayGrow = this.folds.some((fold) => GROWING_KINDS.includes(fold.kind));
    this.blank = filled(this.folds.length, null);
    this.needsUndo = aggregates.mayNeedUndo(context);
    this.run = ((context.restored as SavedRun | undefined)?.run ?? 0) + 1;
  }

  save(): SavedRun {
    return { run: this.run };
  }

  /**
   * How many of a sliding window's slices get a total of their own. Half are left out, so that a record that
   * is out of order is cheap to add. Totals that grow with their records take the square of this in memory.
   */
  frontLength(slices: number): number {
    return Math.ceil(this.mayGrow ? Math.sqrt(slices) : slices / 2);
  }

  /** What to change in place of `states`, if a record that fails half way must leave them as they were. */
  draft(states: Tuple | null): Tuple | null {
    return states && this.needsUndo ? this.merge(null, states) : states;
  }

  /** Changes `states` in place, and gives them. */
  add(states: Tuple | null, values: Tuple, time: number): Tuple {
    const { folds } = this;
    const next = states ?? folds.map((fold) => fold.init());
    for (let i = 0; i < folds.length; i++) next[i] = folds[i].add(next[i], values[i], time);
    return next;
  }

  /** The same for the states in `later` from `at` on. They stay as they are, and share nothing that may change. */
  merge(states: Tuple | null, later: Tuple, at = 0): Tuple {
    const { folds } = this;
    const next = states ?? this.blank.slice();
    for (let i = 0; i < folds.length; i++) {
      const fold = folds[i];
      // Only a user's `merge` may change its second argument, or keep a part of it that will change.
      if (fold.kind !== 'custom') next[i] = fold.merge?.(states ? next[i] : fold.init(), later[at + i]);
      else next[i] = states ? fold.merge?.(next[i], copyState(later[at + i])) : copyState(later[at + i]);
    }
    return next;
  }

  results(states: Tuple | null): unknown[] {
    const { folds } = this;
    const results = this.blank.slice();
    for (let i = 0; i < folds.length; i++) results[i] = folds[i].result(states ? states[i] : folds[i].init());
    return results;
  }

  /** The state of `topK` is a list of the values that it was given, and of equal ones it prefers the first. */
  private withArrivals(fold: Fold<unknown, object | null, object[]>): Fold {
    const arrivalOf = (value: object): Key => (value as { readonly arrival: Key }).arrival;
    const numbered: typeof fold = {
      ...fold,
      add: (best, value, time) =>
        fold.add(best, value && { ...value, arrival: [this.run, this.arrivals++] }, time),
      merge: (best, later) =>
        [...best, ...later]
          .sort((a, b) => compareKeys(arrivalOf(a), arrivalOf(b)))
          .reduce((merged: object[], value) => fold.add(merged, value, 0), fold.init()),
    };
    return numbered as Fold;
  }
}
