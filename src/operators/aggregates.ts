import { objectBuilder } from '../core/object-builder.js';
import type { Fold } from './aggregator.js';
import type { OperatorContext } from './operator.js';

/** One value, or one state, for each aggregator. */
export type Tuple = unknown[];

/** The aggregators of one `aggregate` call, run side by side. */
export class Aggregates {
  private readonly folds: readonly Fold[];

  constructor(readonly named: Readonly<Record<string, Fold>>) {
    this.folds = Object.values(named);
  }

  /** Where a user's `add` can throw, a skipped record may leave a state half changed. */
  mayNeedUndo({ skips }: OperatorContext): boolean {
    return skips && this.folds.some((fold) => fold.kind === 'custom');
  }

  /** Whether the first stage sends on states to merge, or values to add. Both stages ask. */
  sendsStates(context: OperatorContext): boolean {
    return context.seesWholeBlocks && !this.mayNeedUndo(context) && this.folds.every((fold) => fold.merge);
  }

  /** Runs every selector before anything is added, so that no aggregator sees part of a bad record. */
  select(record: unknown, values: Tuple = new Array(this.folds.length)): Tuple {
    for (let i = 0; i < this.folds.length; i++) values[i] = this.folds[i].select(record);
    return values;
  }

  /** The record that `values` were selected from, if an aggregator kept it. */
  recordOf(values: Tuple): unknown {
    return values[this.folds.findIndex((fold) => fold.kind === 'custom')];
  }

  start(values: Tuple, time: number): Tuple {
    const states = new Array<unknown>(this.folds.length);
    for (let i = 0; i < states.length; i++)
      states[i] = this.folds[i].add(this.folds[i].init(), values[i], time);
    return states;
  }

  add(states: Tuple, values: Tuple, time: number): void {
    for (let i = 0; i < states.length; i++) states[i] = this.folds[i].add(states[i], values[i], time);
  }

  merge(states: Tuple, later: Tuple): void {
    for (let i = 0; i < states.length; i++) states[i] = this.folds[i].merge?.(states[i], later[i]);
  }

  /** Makes rows of the `leading` fields, whose values the caller puts at the start of `cells`, and the results. */
  rowBuilder(leading: readonly string[]): (cells: unknown[], states: Tuple) => object {
    const build = objectBuilder([...leading, ...Object.keys(this.named)]);
    return (cells, states) => {
      for (let i = 0; i < states.length; i++) cells[leading.length + i] = this.folds[i].result(states[i]);
      return build(cells);
    };
  }
}
