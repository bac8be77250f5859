/** Turns a filter on `row_number()` or `rank()` into a `top`, so that a change renumbers only the first rows. */
import { conjunctsOf, type Expression } from '../expressions/expression.js';
import type { Over, Plan, Top } from '../plan/plan.js';
import { RANKINGS } from './bounds.js';
import { filter } from './build.js';
import { argsOfCall, withoutWidening } from './equality.js';
import { amountOf } from './shift.js';
import { bottomUp } from './walk.js';

interface Cut extends Pick<Top, 'limit' | 'withTies'> {
  /** The condition, if it holds for all rows that are kept. */
  readonly implies: Expression | undefined;
}

/** If nothing needs the number after this, pruning takes the `over` away. */
export function findTopN(root: Plan): Plan {
  return bottomUp(root, (plan) => {
    if (plan.kind !== 'filter' || plan.input.kind !== 'over') return plan;
    const over = plan.input;
    // Other functions would miss the rows that are cut.
    if (!over.calls.every(({ name, isUser }) => !isUser && RANKINGS.includes(name))) return plan;
    const conditions = conjunctsOf(plan.condition);
    const [cut] = conditions.flatMap((each) => cutOf(each, over) ?? []).sort((a, b) => a.limit - b.limit);
    if (!cut) return plan;
    const { input, partition, order } = over;
    const top: Top = {
      kind: 'top',
      input,
      partition,
      order,
      offset: 0,
      limit: cut.limit,
      withTies: cut.withTies,
    };
    return filter(
      { ...over, input: top },
      conditions.filter((each) => each !== cut.implies),
    );
  });
}

function cutOf(condition: Expression, { calls, order }: Over): Cut | undefined {
  const equal = argsOfCall(condition, '=');
  const args =
    (equal?.[0].kind === 'literal' ? equal.toReversed() : equal) ??
    argsOfCall(condition, '<', '<=') ??
    argsOfCall(condition, '>', '>=')?.toReversed();
  if (!args) return undefined;
  const [number, amount] = [withoutWidening(args[0]), amountOf(args[1])];
  const name = calls.find(({ output }) => number.kind === 'column' && output.id === number.id)?.name;
  if (!name || amount === undefined) return undefined;
  const limit = amount - (argsOfCall(condition, '<', '>') ? 1 : 0);
  const withTies = name !== 'row_number';
  if (limit < 1 || (name === 'dense_rank' && limit > 1) || (withTies && order.length === 0)) return undefined;
  return { limit, withTies, implies: !equal || limit === 1 ? condition : undefined };
}
