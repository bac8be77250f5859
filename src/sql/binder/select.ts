/** One SELECT. Its clauses run in this order: FROM, WHERE, GROUP BY, HAVING, OVER, the list, DISTINCT. */
import { SqlError } from '../errors.js';
import { type Column, type Expression, refTo } from '../expressions/expression.js';
import type { Plan, Query } from '../plan/plan.js';
import { columnsOf } from '../plan/shape.js';
import type { ExpressionTree, OrderItem } from '../syntax/expression-tree.js';
import type { SelectTree } from '../syntax/query-tree.js';
import { Aggregates } from './aggregates.js';
import { bindDistinct } from './distinct.js';
import { bindCondition, bindExpression } from './expression.js';
import { bindFrom, type Input } from './from.js';
import { bindGroupBy } from './group-by.js';
import { Grouping } from './grouping.js';
import { bindOrder } from './ordering.js';
import { project } from './projection.js';
import type { Result, Wishes } from './result.js';
import { innerScope, plainScope, type Scope } from './scope.js';
import { bindItems, SelectList } from './select-list.js';
import { SelectedSet } from './table-functions.js';
import { typed } from './typing.js';
import { outerReferences } from './walk.js';
import { Windows } from './windows.js';

export function bindSelect(
  tree: SelectTree,
  orderBy: readonly OrderItem[],
  outer: Scope,
  wishes: Wishes,
): Result {
  const { context } = outer;
  const nodesBefore = context.planNodes;
  context.countNodes(tree.where ? 2 : 1);
  const input = bindFrom(tree.from, outer);
  const aggregates = new Aggregates(new Set(columnsOf(input.plan).map(({ id }) => id)), input.order ?? []);
  const windows = new Windows(tree.windows);
  const selectedSet = new SelectedSet();
  const scope = { ...innerScope(outer, input.names, 'the select list'), aggregates, windows, selectedSet };

  const items = bindItems(tree.items, scope);
  const later = { ...scope, aliases: items.map(({ name }) => name) };
  let plan = filtered(input.plan, tree.where && bindCondition(tree.where, plainScope(later, 'WHERE')));
  let having = tree.having && bindCondition(tree.having, { ...plainScope(later, 'HAVING'), aggregates });
  const list = new SelectList(items, scope, wishes);
  let order = bindOrder(orderBy, list, { ...scope, clause: 'ORDER BY' });
  const groupBy = bindGroupBy(tree.groups, (key) => bindGroupKey(key, list, scope));
  const distinct = bindDistinct(tree.distinct, order, list, scope);
  const isGrouped = tree.groups.length > 0 || having !== undefined || aggregates.outputs.length > 0;
  if (order.length === 0 && !isGrouped && !tree.distinct) order = inheritedOrder(input, list, tree.at);

  let outputs = list.outputs;
  if (isGrouped) {
    if (mentions(groupBy.keys, selectedSet.outputs)) plan = selectedSet.plan(plan, context);
    const grouping = new Grouping(plan, groupBy, aggregates, scope);
    const lift = (expression: Expression): Expression => grouping.lift(expression);
    outputs = outputs.map((output) => ({ ...output, expression: lift(output.expression) }));
    having &&= lift(having);
    windows.lift(lift);
    selectedSet.lift(lift);
    plan = filtered(grouping.plan(context.planNodes - nodesBefore), having);
  }
  plan = selectedSet.plan(windows.plan(plan, context), context);
  return { plan: distinct(project(plan, outputs, context)), width: list.width, order, untyped: list.untyped };
}

function filtered(input: Plan, condition: Expression | undefined): Plan {
  return condition ? { kind: 'filter', input, condition } : input;
}

function mentions(expressions: readonly Expression[], columns: readonly Column[] = []): boolean {
  return outerReferences(expressions).some(({ id }) => columns.some((column) => column.id === id));
}

/** Here, unlike in ORDER BY, a column of the input hides an alias. */
function bindGroupKey(tree: ExpressionTree, list: SelectList, scope: Scope): Expression {
  const isInput = tree.kind === 'name' && scope.names.columns.some(({ name }) => name === tree.parts[0].text);
  const position = isInput ? undefined : list.find(tree, 'GROUP BY');
  const plain = { ...plainScope(scope, 'GROUP BY'), selectedSet: scope.selectedSet };
  const key =
    position === undefined ? typed(bindExpression(tree, plain), scope) : list.outputs[position].expression;
  if (mentions([key], scope.aggregates?.outputs)) {
    throw new SqlError('grouping_error', 'aggregate functions are not allowed in GROUP BY', { at: tree.at });
  }
  if (mentions([key], scope.windows?.outputs)) {
    throw new SqlError('windowing_error', 'window functions are not allowed in GROUP BY', { at: tree.at });
  }
  return key;
}

/** The standard doesn't promise that a subquery's order lasts, but in PostgreSQL it does, and people rely on it. */
function inheritedOrder({ order = [] }: Input, list: SelectList, at: number): Query['order'] {
  return order.map(({ column, ...direction }) => ({ position: list.include(refTo(column), at), direction }));
}
