import type { Key } from '../../../core/keys.js';
import type { Column } from '../../expressions/expression.js';
import type { SortKey } from '../../plan/plan.js';
import { positionOf } from '../../plan/shape.js';
import { keyMaker, type OrderKey, rowComparator, totalOrder } from '../../values/order.js';
import type { Row, Type } from '../../values/types.js';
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
    order: scored(totalOrder(typesOf(columns), keys), keys.at(0)),
  };
}

const HELD_AS_NUMBERS: readonly Type[] = [
  'int2',
  'int4',
  'int8',
  'float4',
  'float8',
  'date',
  'timestamp',
  'timestamptz',
];

/** NaN is neither below another score nor above it, so `order` decides. */
function scored(order: RowOrder, first: OrderKey | undefined): RowOrder {
  if (!first || !HELD_AS_NUMBERS.includes(first.type)) return order;
  const { position, descending, nullsFirst } = first;
  const scoreOf = (row: Row): number => {
    if (row[position] === null) return nullsFirst ? -Infinity : Infinity;
    return descending ? -Number(row[position]) : Number(row[position]);
  };
  return Object.assign(order, { scoreOf });
}
