/** ORDER BY, LIMIT, OFFSET and FETCH. */
import { type Condition, SqlError } from '../errors.js';
import type { Direction, Query } from '../plan/plan.js';
import type { ExpressionTree, OrderItem } from '../syntax/expression-tree.js';
import type { QueryTree } from '../syntax/query-tree.js';
import { bindConstant } from './constants.js';
import { bindExpression } from './expression.js';
import type { Sorted } from './projection.js';
import { type Result, sortKeysOf } from './result.js';
import type { Scope } from './scope.js';
import type { SelectList } from './select-list.js';
import { typed } from './typing.js';

export function directionOf({ descending, nulls }: OrderItem): Direction {
  return { descending, nullsFirst: nulls ? nulls === 'first' : descending };
}

/** Of an aggregate or a window, where a number is no position. */
export function bindSorted(item: OrderItem, scope: Scope): Sorted {
  return { expression: typed(bindExpression(item.expression, scope), scope), direction: directionOf(item) };
}

/** Of a query. What `list` lacks is added to it, out of sight. */
export function bindOrder(items: readonly OrderItem[], list: SelectList, scope: Scope): Query['order'] {
  const directions = new Map<number, Direction>();
  for (const item of items) {
    // A row sorts as its values do.
    const trees = item.expression.kind === 'row' ? item.expression.items : undefined;
    const positions = trees
      ? trees.map((tree) => list.include(typed(bindExpression(tree, scope), scope), tree.at))
      : [list.positionFor(item.expression, scope)];
    for (const position of positions)
      if (!directions.has(position)) directions.set(position, directionOf(item));
  }
  return Array.from(directions, ([position, direction]) => ({ position, direction }));
}

export function withLimit(result: Result, tree: QueryTree, scope: Scope): Result {
  const { withTies } = tree;
  if (withTies && tree.order.length === 0) {
    throw new SqlError('syntax_error', 'WITH TIES needs an ORDER BY', { at: tree.limit?.at });
  }
  const offset = bindCount(tree.offset, 'OFFSET', 'invalid_row_count_in_result_offset_clause', scope) ?? 0;
  const limit = bindCount(tree.limit, 'LIMIT', 'invalid_row_count_in_limit_clause', scope) ?? Infinity;
  if (offset === 0 && limit === Infinity) return result;
  scope.context.countNodes(1);
  const order = sortKeysOf(result);
  return {
    ...result,
    plan: { kind: 'top', input: result.plan, partition: [], order, offset, limit, withTies },
  };
}

/** NULL is the same as none. */
function bindCount(
  tree: ExpressionTree | undefined,
  clause: string,
  negative: Condition,
  scope: Scope,
): number | undefined {
  const value = tree && bindConstant(tree, 'int8', clause, scope);
  if (value === undefined || value === null) return undefined;
  if (Number(value) < 0) throw new SqlError(negative, `${clause} can't be negative`, { at: tree?.at });
  return Number(value);
}
