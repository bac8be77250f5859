import type { Cells } from '../../aggregates/tally.js';
import type { Row, Value } from '../../values/types.js';
import { rowIn } from '../delta.js';
import type { RowIndex } from '../row-index.js';
import { addRow, type Layout, mergeGroup } from './calls.js';

/** It gives rows the same number exactly if they are of the same group. */
export type GroupIndex = Pick<RowIndex, 'numberOf' | 'clear'>;

/** What some rows add to each of their groups, in memory. */
export class Gathering {
  /** By number, the cells of each group. */
  groups: Cells[] = [];
  /** The blank cells of the group that was last asked for. */
  private readonly pattern: Value[];

  /** The rows that it is given have the group's columns at `positions`. */
  constructor(
    private readonly layout: Layout,
    private readonly positions: readonly number[],
    private readonly index: GroupIndex,
  ) {
    this.pattern = layout.blank.slice() as Value[];
  }

  /** Adds an input row, and gives the number of its group. */
  add(row: Row, weight: number): number {
    const number = this.index.numberOf(row);
    if (number === this.groups.length) this.groups.push(this.blankFor(row));
    addRow(this.layout, this.groups[number], row, weight);
    return number;
  }

  /** Adds the cells that another gathering has made. */
  merge(cells: Row): void {
    const number = this.index.numberOf(cells);
    if (number === this.groups.length) this.groups.push(cells.slice());
    else mergeGroup(this.layout, this.groups[number], 0, cells);
  }

  /** The cells of a row's group, with nothing added. */
  blankFor(row: Row): Cells {
    const { positions, layout, pattern } = this;
    for (let i = 0; i < positions.length; i++) {
      // A large number is an object. Groups that share the one of their window give the collector less to move.
      const value = row[positions[i]];
      if (!Object.is(value, pattern[layout.groupsAt + i])) pattern[layout.groupsAt + i] = value;
    }
    return rowIn(pattern, 0, pattern.length);
  }

  /** Empties it. */
  take(): Cells[] {
    const { groups } = this;
    this.groups = [];
    this.index.clear();
    return groups;
  }
}
