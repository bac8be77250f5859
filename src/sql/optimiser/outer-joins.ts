/** Gives a join the simplest type that has the same result. */
import type { Expression } from '../expressions/expression.js';
import { isStrict } from '../expressions/resolve.js';
import type { Join, Plan } from '../plan/plan.js';
import { argsOfCall } from './equality.js';
import { matchesAtMostOne } from './keys.js';
import { type Ids, outputIds } from './references.js';

/** `above` are the conditions of a filter on it. Its sides may change places. */
export function narrowed(plan: Join, above: readonly Expression[]): Join {
  const needs = (side: Plan): boolean => above.some((condition) => rejectsNulls(condition, outputIds(side)));
  const { type, left, right } = plan;
  if (type === 'single' && matchesAtMostOne(plan, 'right')) return narrowed({ ...plan, type: 'left' }, above);
  if (type === 'left' && needs(right)) return { ...plan, type: 'inner' };
  if (type === 'full' && needs(left)) return narrowed({ ...plan, type: 'left' }, above);
  if (type === 'full' && needs(right)) return { ...plan, type: 'left', left: right, right: left };
  return plan;
}

/** Whether it can't be true when all of those columns are NULL. */
function rejectsNulls(condition: Expression, ids: Ids): boolean {
  const rejects = (each: Expression): boolean => rejectsNulls(each, ids);
  const [negated] = argsOfCall(condition, 'not') ?? [];
  const [tested] = (negated && argsOfCall(negated, 'is null')) ?? [];
  return (
    argsOfCall(condition, 'and')?.some(rejects) ??
    argsOfCall(condition, 'or')?.every(rejects) ??
    isNullWith(tested ?? condition, ids)
  );
}

function isNullWith(expression: Expression, ids: Ids): boolean {
  if (expression.kind === 'column') return ids.has(expression.id);
  if (expression.kind === 'cast' || argsOfCall(expression, 'in', 'not'))
    return 'args' in expression && isNullWith(expression.args[0], ids);
  return (
    expression.kind === 'call' && isStrict(expression) && expression.args.some((arg) => isNullWith(arg, ids))
  );
}
