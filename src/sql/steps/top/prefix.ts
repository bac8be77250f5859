/**
 * Keeps track of the first `count` rows of a sorted partition, by remembering where they end.
 *
 *   a a b c c c d e       count 5: the cut is at c, with 2 of its copies, and has the size 5
 *           ^
 *
 * A change on the left of the cut alters the size. The cut then moves until the size is right again,
 * and the rows that it passes are just those that enter or leave.
 */
import type { Key } from '../../../core/keys.js';
import type { SortedLists } from '../../../state/sorted-lists.js';
import type { Row } from '../../values/types.js';
import type { Layout } from '../ordered/layout.js';
import type { Delta } from '../step.js';

export interface Cut {
  /** The last row inside. */
  readonly row: Row;
  readonly copies: number;
  readonly size: number;
}

/** Is told of rows that enter, or with a negative weight of those that leave. */
export type Report = (row: Row, weight: number) => void;

/** For each partition, its rows and their weights. */
export type WeightedRows = SortedLists<number, Row>;

export class Prefix {
  constructor(
    private readonly lists: WeightedRows,
    private readonly layout: Layout,
    private readonly count: number,
  ) {}

  /** Follows netted `changes`, which the list has had already. An empty prefix has no cut. */
  follow(key: Key, cut: Cut | undefined, { rows, weights }: Delta, report: Report): Cut | undefined {
    if (!cut) return this.count > 0 ? this.grow(key, undefined, report) : undefined;
    let { copies, size } = cut;
    for (let i = 0; i < rows.length; i++) {
      const side = this.layout.order(rows[i], cut.row);
      if (side > 0) break;
      const weight = side < 0 ? weights[i] : Math.min(0, (this.lists.get(key, cut.row) ?? 0) - copies);
      if (side === 0) copies += weight;
      size += weight;
      report(rows[i], weight);
    }
    if (size === this.count && copies > 0) return { row: cut.row, copies, size };
    const moved = { row: cut.row, copies, size };
    return size < this.count ? this.grow(key, moved, report) : this.shrink(key, moved, report);
  }

  /** The same, for a prefix that also has all peers of its last row. */
  followWithTies(key: Key, cut: Cut | undefined, changes: Delta, report: Report): Cut | undefined {
    const { peers } = this.layout;
    const next = this.follow(key, cut, changes, () => {});
    for (let i = 0; cut && i < changes.rows.length && peers(changes.rows[i], cut.row) <= 0; i++)
      report(changes.rows[i], changes.weights[i]);
    const shift = !next ? 0 : cut ? Math.sign(peers(next.row, cut.row)) : 1;
    if (!next || shift === 0) return next;
    const [low, high] = shift > 0 ? [cut?.row, next.row] : [next.row, (cut as Cut).row];
    for (const [row, weight] of this.lists.ascending(key, low)) {
      if (peers(row, high) > 0) break;
      if (!low || peers(row, low) > 0) report(row, shift * weight);
    }
    return next;
  }

  private grow(key: Key, from: Cut | undefined, report: Report): Cut | undefined {
    let cut = from;
    for (const [row, weight] of this.lists.ascending(key, from?.row)) {
      const had = from && cut === from && this.layout.order(row, from.row) === 0 ? from.copies : 0;
      const size = cut?.size ?? 0;
      const more = Math.min(weight - had, this.count - size);
      report(row, more);
      cut = { row, copies: had + more, size: size + more };
      if (cut.size === this.count) break;
    }
    return cut?.copies === 0 ? this.shrink(key, cut, report) : cut;
  }

  /** It also moves a cut back from a row that has gone. */
  private shrink(key: Key, from: Cut, report: Report): Cut | undefined {
    let { size } = from;
    for (const [row, weight] of this.lists.descending(key, from.row)) {
      const had = this.layout.order(row, from.row) === 0 ? from.copies : weight;
      const fewer = Math.min(had, Math.max(0, size - this.count));
      report(row, -fewer);
      size -= fewer;
      if (fewer < had) return { row, copies: had - fewer, size };
    }
    return undefined;
  }
}
