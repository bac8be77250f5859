/** Which columns expressions and plans name. */
import {
  type Column,
  type ColumnRef,
  type Expression,
  partsOf,
  refTo,
  rewrite,
} from '../expressions/expression.js';
import type { Join, Plan, Project } from '../plan/plan.js';
import { columnsOf, inputsOf } from '../plan/shape.js';
import { expressionsOf, remembered } from './walk.js';

export type Ids = ReadonlySet<number>;

/** What takes the place of each column, by id. */
export type Substitution = ReadonlyMap<number, Expression>;

export function idsOf(columns: readonly { readonly id: number }[]): Set<number> {
  return new Set(columns.map(({ id }) => id));
}

export const outputIds: (plan: Plan) => Ids = remembered((plan) => idsOf(columnsOf(plan)));

/** With those that its subqueries take from outside. */
export function refsIn(expression: Expression): ColumnRef[] {
  const parts = partsOf(expression);
  const plans = parts.flatMap((part) => (part.kind === 'subquery' ? [part.plan] : []));
  const refs = parts.filter((part) => part.kind === 'column');
  if (plans.length === 0) return refs;
  return [
    ...refs.filter(({ id }) => !plans.some((plan) => outputIds(plan).has(id))),
    ...plans.flatMap(outerRefs),
  ];
}

export function namesAny(expression: Expression, ids: Ids): boolean {
  return refsIn(expression).some(({ id }) => ids.has(id));
}

export function namesOnly(expression: Expression, ids: Ids): boolean {
  return refsIn(expression).every(({ id }) => ids.has(id));
}

/** The columns of outer queries that it names, each once. */
export const outerRefs: (plan: Plan) => readonly ColumnRef[] = remembered((plan) => {
  if (plan.kind === 'shared') return [];
  const inputs = inputsOf(plan);
  const own = expressionsOf(plan)
    .flatMap(refsIn)
    .filter(({ id }) => !inputs.some((input) => outputIds(input).has(id)));
  const below =
    plan.kind === 'join'
      ? [...outerRefs(plan.left), ...outerRefs(plan.right).filter(({ id }) => !outputIds(plan.left).has(id))]
      : inputs.flatMap(outerRefs);
  return [...new Map([...own, ...below].map((ref) => [ref.id, ref])).values()];
});

export function isCorrelated(plan: Plan): boolean {
  return outerRefs(plan).length > 0;
}

export function isLateral({ left, right }: Join): boolean {
  return outerRefs(right).some(({ id }) => outputIds(left).has(id));
}

export function substitute(expression: Expression, substitution: Substitution): Expression {
  return rewrite(expression, (part) => (part.kind === 'column' && substitution.get(part.id)) || part);
}

export function definitionsOf({ columns, expressions }: Project): Substitution {
  return new Map(columns.map(({ id }, i) => [id, expressions[i]]));
}

/** Matches them by place. */
export function renaming(from: readonly { readonly id: number }[], to: readonly Column[]): Substitution {
  return new Map(from.map(({ id }, i) => [id, refTo(to[i])]));
}
