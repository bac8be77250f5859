/**
 * Orders a run of inner joins. There are no statistics, so it keeps the order of the query, except that
 * it joins first what an equality connects, then what any condition connects, and makes cross products last.
 */
import { conjunctsOf, type Expression } from '../expressions/expression.js';
import { canFail } from '../expressions/resolve.js';
import type { Join, Plan } from '../plan/plan.js';
import { filter, join } from './build.js';
import { argsOfCall, signatureOf, withoutWidening } from './equality.js';
import { isLateral, outputIds, refsIn } from './references.js';
import { hasVolatile, needsGuard, split } from './safety.js';

export function isReorderable(plan: Plan): plan is Join & { readonly type: 'inner' } {
  return plan.kind === 'join' && plan.type === 'inner' && !plan.isTemporal && !isLateral(plan);
}

/** A condition, and the places of the parts that it names. */
interface Link {
  readonly condition: Expression;
  readonly parts: readonly number[];
}

/** `push` gives one of the joined plans the conditions that are on it alone. */
export function orderJoins(
  root: Join,
  above: readonly Expression[],
  push: (plan: Plan, conditions: readonly Expression[]) => Plan,
): Plan {
  const leaves: Plan[] = [];
  const conditions = [...gather(root, leaves), ...above];
  const leafOf = new Map(leaves.flatMap((leaf, place) => [...outputIds(leaf)].map((id) => [id, place])));
  const links = [...impliedBy(conditions), ...conditions].map((condition): Link => {
    const places = refsIn(condition).flatMap(({ id }) => leafOf.get(id) ?? []);
    return { condition, parts: [...new Set(places.length > 0 ? places : [0])].sort((a, b) => a - b) };
  });
  const isOnLeaf = ({ condition, parts }: Link): boolean =>
    parts.length === 1 && !canFail(condition) && !hasVolatile(condition);
  const onLeaves = leaves.map((): Expression[] => []);
  for (const { condition, parts } of links.filter(isOnLeaf)) onLeaves[parts[0]].push(condition);
  const plans = leaves.map((leaf, place) => push(leaf, onLeaves[place]));
  return joinAll(
    plans,
    links.filter((link) => !isOnLeaf(link)),
  );
}

/** Adds to `leaves` what is joined, and gives all the conditions. */
function gather(plan: Plan, leaves: Plan[]): Expression[] {
  if (isReorderable(plan))
    return [...gather(plan.left, leaves), ...gather(plan.right, leaves), ...conjunctsOf(plan.condition)];
  if (plan.kind === 'filter' && isReorderable(plan.input))
    return [...gather(plan.input, leaves), ...conjunctsOf(plan.condition)];
  leaves.push(plan);
  return [];
}

/** From `a = b AND a = 5` it follows that `b = 5`, which may spare a scan. */
function impliedBy(conditions: readonly Expression[]): Expression[] {
  const equalities = conditions.flatMap((condition) => {
    const args = argsOfCall(condition, '=');
    return args?.every((arg) => !('args' in withoutWidening(arg))) ? [args, args.toReversed()] : [];
  });
  const constants = new Map(
    equalities
      .filter(([a, b]) => a.kind !== 'literal' && b.kind === 'literal')
      .map(([a, b]) => [signatureOf(a), b]),
  );
  return equalities.flatMap(([a, b]): Expression[] => {
    const constant = constants.get(signatureOf(a));
    if (!constant || b.kind === 'literal' || constants.has(signatureOf(b))) return [];
    return [{ kind: 'call', type: 'boolean', name: '=', args: [b, constant] }];
  });
}

function isEquality({ condition }: Link): boolean {
  return !!argsOfCall(condition, '=', 'is not distinct from');
}

function joinAll(leaves: readonly Plan[], links: readonly Link[]): Plan {
  const parts = new Map(leaves.entries());
  // What can fail waits for the last join, unless the joins before it need it.
  const isEarly = (link: Link): boolean =>
    link.parts.length > 1 &&
    !hasVolatile(link.condition) &&
    (isEquality(link) || !needsGuard(link.condition));
  const early = new Set(links.filter(isEarly).map(({ condition }) => condition));
  let waiting = links;
  while (parts.size > 2) {
    const pairs = waiting.filter((link) => link.parts.length === 2 && early.has(link.condition));
    const [first, second] = earliest(pairs.filter(isEquality)) ?? earliest(pairs) ?? parts.keys();
    const isReady = (link: Link): boolean =>
      early.has(link.condition) && link.parts.every((place) => place === first || place === second);
    const conditions = waiting.filter(isReady).map(({ condition }) => condition);
    parts.set(first, join('inner', parts.get(first) as Plan, parts.get(second) as Plan, conditions));
    parts.delete(second);
    waiting = waiting.filter((link) => !isReady(link)).map((link) => merged(link, second, first));
  }
  const [left, right] = parts.values();
  const [conditions, volatile] = split(
    waiting.map(({ condition }) => condition),
    () => true,
  );
  return filter(join('inner', left, right, conditions), volatile);
}

function earliest(pairs: readonly Link[]): readonly number[] | undefined {
  return pairs.map(({ parts }) => parts).sort((a, b) => a[0] - b[0] || a[1] - b[1])[0];
}

function merged(link: Link, from: number, into: number): Link {
  if (!link.parts.includes(from)) return link;
  const parts = new Set(link.parts.map((place) => (place === from ? into : place)));
  return { ...link, parts: [...parts].sort((a, b) => a - b) };
}
