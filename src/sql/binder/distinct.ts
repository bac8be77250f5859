import { SqlError } from '../errors.js';
import type { Plan, Query } from '../plan/plan.js';
import { columnsOf } from '../plan/shape.js';
import type { SelectTree } from '../syntax/query-tree.js';
import { sortKeysOf } from './result.js';
import type { Scope } from './scope.js';
import type { SelectList } from './select-list.js';

export function distinctRows(input: Plan): Plan {
  const groups = columnsOf(input);
  if (groups.length > 0) return { kind: 'aggregate', input, groups, calls: [] };
  // An aggregate with no groups would have a row even if its input had none.
  return { kind: 'top', input, partition: [], order: [], offset: 0, limit: 1, withTies: false };
}

/** Gives what DISTINCT or DISTINCT ON does to a plan that has the columns of `list`. */
export function bindDistinct(
  tree: SelectTree['distinct'],
  order: Query['order'],
  list: SelectList,
  scope: Scope,
): (input: Plan) => Plan {
  if (tree === false) return (input) => input;
  scope.context.countNodes(1);
  if (tree === true) {
    const hidden = list.outputs[list.width];
    if (!hidden) return distinctRows;
    const reason = 'with SELECT DISTINCT, ORDER BY can name only what is in the select list';
    throw new SqlError('invalid_column_reference', reason, { at: hidden.at });
  }
  const on = new Set(tree.map((key) => list.positionFor(key, { ...scope, clause: 'DISTINCT ON' })));
  if (order.slice(0, on.size).some(({ position }) => !on.has(position))) {
    const reason = 'ORDER BY must start with the expressions of DISTINCT ON';
    throw new SqlError('invalid_column_reference', reason, { at: tree[0].at });
  }
  return (input) => ({
    kind: 'top',
    input,
    partition: columnsOf(input).filter((_, position) => on.has(position)),
    order: sortKeysOf({ plan: input, width: list.width, order: order.slice(on.size) }),
    offset: 0,
    limit: 1,
    withTies: false,
  });
}
