/**
 * Gives keys to the mark join of `x IN (SELECT y …)`. It is true if some y equals x, which a join on that
 * key finds. If not, it is NULL if x is NULL and there is any y, or if some y is NULL. A second join finds
 * that, on the key `x IS NULL`: every y offers true, and a y that is NULL offers false as well. The offers
 * are made distinct, so that a change reaches the left rows only if it alters what is on offer.
 */
import {
  allOf,
  type Column,
  call,
  conjunctsOf,
  type Expression,
  literal,
  refTo,
  TRUE,
} from '../../expressions/expression.js';
import type { Join, Plan } from '../../plan/plan.js';
import { columnsOf } from '../../plan/shape.js';
import { anyOf, distinct, extend, FALSE, filter, isNull, join, select, share, when } from '../build.js';
import { equalityOf, treatsEqualsAlike } from '../equality.js';
import type { Fresh } from '../fresh.js';
import { idsOf, outputIds, refsIn } from '../references.js';
import { hasVolatile, needsGuard } from '../safety.js';
import { bottomUp } from '../walk.js';

export function keyMarkJoins(root: Plan, fresh: Fresh): Plan {
  return bottomUp(root, (plan) => (plan.kind === 'join' && plan.mark ? keyed(plan, plan.mark, fresh) : plan));
}

function keyed(plan: Join, { column, test }: NonNullable<Join['mark']>, fresh: Fresh): Plan {
  const tests = conjunctsOf(test);
  const pairs = tests.map((each) => equalityOf(each, outputIds(plan.right)));
  if (tests.length === 0 || hasVolatile(test)) return plan;
  if (
    !pairs.every((pair) => pair !== undefined) ||
    pairs.some((pair) => pair.matchesNulls || needsGuard(pair.right))
  )
    return plan;
  const conditions = conjunctsOf(plan.condition);
  const right = share(plan.right, fresh);
  const [isFound, isUnsure, offer] = ['found', 'unsure', 'offer'].map((name) =>
    fresh.column({ name, type: 'boolean' }),
  );
  const found = marked(plan.left, right, [...conditions, ...tests], isFound);

  // Of two rows that are compared, the parts that are not NULL may still differ.
  const remaining = [...conditions, ...(tests.length > 1 ? [isNull(test)] : [])];
  const named = idsOf(remaining.flatMap(refsIn));
  const columns = [...columnsOf(right).filter(({ id }) => named.has(id)), offer];
  const offers = (input: Plan, value: Expression): Plan => select(extend(input, [offer], [value]), columns);
  const withNull = filter(right, [anyOf(pairs.map((pair) => isNull(pair.right)))]);
  const all: Plan = { kind: 'union', columns, inputs: [offers(right, TRUE), offers(withNull, FALSE)] };
  const wanted = call('=', 'boolean', anyOf(pairs.map((pair) => isNull(pair.left))), refTo(offer));
  const offered = treatsEqualsAlike(allOf(remaining)) ? distinct(all, columns) : all;
  const unsure = marked(
    found,
    offered,
    [...conditions, wanted, ...remaining.slice(conditions.length)],
    isUnsure,
  );

  const result = when(refTo(isFound), TRUE, when(refTo(isUnsure), literal('boolean', null), FALSE));
  return select(extend(unsure, [column], [result]), columnsOf(plan));
}

function marked(left: Plan, right: Plan, conditions: readonly Expression[], column: Column): Join {
  return { ...join('mark', left, right, conditions), mark: { column, test: TRUE } };
}
