import type { Row } from '../../values/types.js';
import { Changes } from '../ordered/changes.js';
import type { Layout } from '../ordered/layout.js';

/** Sorting fewer rows than this would cost more than dropping some of them saves. */
const MIN_BATCH = 32;

/**
 * Collects rows that are never taken away, and keeps those that may be among the first `count`. Each
 * time that it has doubled it is sorted and cut back, so most rows cost one comparison with the last.
 */
export class Candidates extends Changes {
  private batch: number;

  /** A row beyond `last` is known not to matter. */
  constructor(
    private readonly layout: Layout,
    private readonly count: number,
    private readonly withTies: boolean,
    private last?: Row,
  ) {
    super();
    this.batch = Math.max(MIN_BATCH, 2 * count);
  }

  override add(row: Row, weight: number): void {
    if (this.last && this.isBeyond(row, this.last)) return;
    super.add(row, weight);
    if (this.rows.length > this.batch) this.cutBack();
  }

  /** Leaves them netted. */
  cutBack(): this {
    const { rows, weights } = this.net(this.layout.order);
    let end = 0;
    let size = 0;
    while (end < rows.length && size < this.count) size += weights[end++];
    if (end > 0 && size >= this.count) {
      this.last = rows[end - 1];
      while (end < rows.length && !this.isBeyond(rows[end], this.last)) end++;
    }
    rows.length = end;
    weights.length = end;
    this.batch = Math.max(this.batch, 2 * end);
    return this;
  }

  private isBeyond(row: Row, last: Row): boolean {
    return (this.withTies ? this.layout.peers(row, last) : this.layout.order(row, last)) > 0;
  }
}
