import { type Column, type Expression, refTo } from '../expressions/expression.js';
import type { Plan, Query, SortKey } from '../plan/plan.js';
import { columnsOf } from '../plan/shape.js';
import type { Type } from '../values/types.js';

/** A bound query, or a part of one. */
export interface Result extends Pick<Query, 'plan' | 'width' | 'order'> {
  /** By place, the bare strings, NULLs and parameters among its columns. They are text, unless a UNION finds better. */
  readonly untyped?: readonly (Expression | undefined)[];
}

/** What the place of a query asks of its columns that have no type. */
export interface Wishes {
  readonly hints?: readonly Type[] | undefined;
  /** True if the other side of a set operation may yet give them one. */
  readonly staysUntyped?: boolean;
}

export function unordered(plan: Plan): Result {
  return { plan, width: columnsOf(plan).length, order: [] };
}

export function visibleColumns({ plan, width }: Result): Column[] {
  return columnsOf(plan).slice(0, width);
}

export function sortKeysOf({ plan, order }: Result): SortKey[] {
  const columns = columnsOf(plan);
  return order.map(({ position, direction }) => ({ column: columns[position], ...direction }));
}

/** Its plan, less the columns that are there only to be sorted by. */
export function withoutOrder(result: Result): Plan {
  if (columnsOf(result.plan).length === result.width) return result.plan;
  const columns = visibleColumns(result);
  return { kind: 'project', input: result.plan, columns, expressions: columns.map(refTo) };
}
