import type { Key } from '../../../core/keys.js';
import type { Column } from '../../expressions/expression.js';
import type { SortKey } from '../../plan/plan.js';
import { positionOf } from '../../plan/shape.js';
import { keyMaker, rowComparator, totalOrder } from '../../values/order.js';
import type { Row } from '../../values/types.js';
import type { RowOrder } from './changes.js';

/** How rows are divided into partitions, and ordered in each. */
export interface Layout {
  readonly keyOf: (row: Row) => Key;
  /** By ORDER BY alone. Rows that tie in it are peers. */
  readonly peers: RowOrder;
  /** By ORDER BY, and then by every column. */
  readonly order: RowOrder;
}

export function layoutOf(
  columns: readonly Column[],
  partition: readonly Column[],
  order: readonly SortKey[],
): Layout {
  const typesOf = (some: readonly Column[]) => some.map(({ type }) => type);
  const positions = partition.map((column) => positionOf(column, columns));
  const keys = order.map(({ column, descending, nullsFirst }) => ({
    position: positionOf(column, columns),
    type: column.type,
    descending,
    nullsFirst,
  }));
  return {
    keyOf: keyMaker(positions, typesOf(partition)),
    peers: rowComparator(keys),
    order: totalOrder(typesOf(columns), keys),
  };
}
