import type { Row, Type } from '../values/types.js';
import { RowIndex, type Sameness } from './row-index.js';

/** Adds up the weights of rows that are the same at some positions. The first to come stands for them all. */
export class NetRows {
  rows: Row[] = [];
  /** Some may be 0. */
  weights: number[] = [];
  private readonly index: RowIndex;

  constructor(positions: readonly number[], types: readonly Type[], sameness: Sameness = 'identical') {
    this.index = new RowIndex(positions, types, sameness);
  }

  /** Gives the row's place in `rows`. Rows with different tags are kept apart. */
  add(row: Row, weight: number, tag = 0): number {
    const place = this.index.numberOf(row, tag);
    if (place < this.rows.length) this.weights[place] += weight;
    else {
      this.rows.push(row);
      this.weights.push(weight);
    }
    return place;
  }

  clear(): void {
    if (this.rows.length === 0) return;
    this.index.clear();
    this.rows = [];
    this.weights = [];
  }
}
