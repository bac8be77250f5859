/** Queries inside expressions. */
import { resolveAggregate } from '../aggregates/resolve.js';
import { SqlError } from '../errors.js';
import { type Expression, literal, refTo, type Subquery } from '../expressions/expression.js';
import type { Plan } from '../plan/plan.js';
import { columnsOf } from '../plan/shape.js';
import type { QueryTree } from '../syntax/query-tree.js';
import { Projection, project } from './projection.js';
import { bindQueryTree } from './query.js';
import { type Result, sortKeysOf, withoutOrder } from './result.js';
import type { Scope } from './scope.js';
import { apply } from './typing.js';

/** Makes a condition on the columns of a subquery's row. */
type Test = (columns: Expression[]) => Expression;

function bindInner(tree: QueryTree, scope: Scope): Result {
  if (!scope.refusesSubqueries) return bindQueryTree(tree, scope);
  throw new SqlError('feature_not_supported', `a subquery is not allowed in ${scope.clause}`);
}

function bindOneColumn(tree: QueryTree, scope: Scope): Result {
  const result = bindInner(tree, scope);
  if (result.width === 1) return result;
  throw new SqlError('syntax_error', `the subquery must have one column, but has ${result.width}`);
}

export function scalarOf(plan: Plan): Subquery {
  return { kind: 'subquery', type: columnsOf(plan)[0].type, form: 'scalar', plan, args: [] };
}

export function bindScalarSubquery(tree: QueryTree, scope: Scope): Expression {
  return scalarOf(withoutOrder(bindOneColumn(tree, scope)));
}

export function bindExists(tree: QueryTree, scope: Scope): Expression {
  const plan = withoutOrder(bindInner(tree, scope));
  return { kind: 'subquery', type: 'boolean', form: 'exists', plan, args: [] };
}

export function bindAnySubquery(tree: QueryTree, scope: Scope, test: Test): Expression {
  const plan = withoutOrder(bindInner(tree, scope));
  return { kind: 'subquery', type: 'boolean', form: 'any', plan, args: [test(columnsOf(plan).map(refTo))] };
}

/** `(a, b) = (SELECT x, y …)` is `(SELECT (a, b) = (x, y) …)`. */
export function bindRowSubquery(tree: QueryTree, scope: Scope, test: Test): Expression {
  const plan = withoutOrder(bindInner(tree, scope));
  const expression = test(columnsOf(plan).map(refTo));
  return scalarOf(project(plan, [{ name: '?column?', expression }], scope.context));
}

/** It is `array_agg` in the subquery's order, except that no rows give an empty array. */
export function bindArraySubquery(tree: QueryTree, scope: Scope): Expression {
  const { context } = scope;
  const result = bindOneColumn(tree, scope);
  const name = 'array_agg';
  const { args, type } = resolveAggregate(name, [refTo(columnsOf(result.plan)[0])], new Map());
  const projection = new Projection(result.plan, context);
  const call = {
    name,
    args: projection.columnsFor(args),
    distinct: false,
    order: sortKeysOf(result),
    output: context.column('array', type),
  };
  const plan: Plan = { kind: 'aggregate', input: projection.plan(), groups: [], calls: [call] };
  return apply('coalesce', [scalarOf(plan), literal('unknown', '{}')], scope);
}
