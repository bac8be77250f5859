/** Makes one projection of two, and takes out those that change nothing. */
import { type Expression, partsOf, refTo } from '../expressions/expression.js';
import type { Plan, Project, Top } from '../plan/plan.js';
import { columnsOf, nodesOf } from '../plan/shape.js';
import { project, select } from './build.js';
import { definitionsOf, type Substitution, substitute } from './references.js';
import { hasVolatile } from './safety.js';
import { bottomUp } from './walk.js';

/** Merging stops here, or a long chain of projections would make an expression too deep to compile. */
const MAX_MERGED_PARTS = 150;

export function mergeProjections(root: Plan): Plan {
  return bottomUp(root, (plan) => {
    if (plan.kind === 'top') return withInheritedOrder(plan);
    return plan.kind === 'project' ? merged(plan) : plan;
  });
}

function merged(plan: Project): Plan {
  const { input, columns, expressions } = plan;
  if (input.kind === 'project' && canMerge(expressions, definitionsOf(input))) {
    const definitions = definitionsOf(input);
    const inlined = expressions.map((each) => substitute(each, definitions));
    return merged({ ...plan, input: input.input, expressions: inlined });
  }
  const onlyPicks = expressions.every((each, i) => each.kind === 'column' && each.id === columns[i].id);
  const keepsNames = onlyPicks && columnsOf(input).every(({ name }, i) => name === columns[i]?.name);
  return keepsNames ? select(input, columns) : plan;
}

function canMerge(expressions: readonly Expression[], definitions: Substitution): boolean {
  const used = new Set<number>();
  return expressions.every((expression) => {
    const parts = partsOf(expression);
    return parts.every((part) => {
      const definition = part.kind === 'column' && definitions.get(part.id);
      if (!definition || !('args' in definition)) return true;
      if (used.has(part.id)) return false;
      used.add(part.id);
      const isSmall = parts.length + partsOf(definition).length <= MAX_MERGED_PARTS;
      return parts.length === 1 || (isSmall && !hasVolatile(definition));
    });
  });
}

/** A LIMIT with no order of its own takes the first rows of an ordered subquery, as people expect. */
function withInheritedOrder(top: Top): Plan {
  const { input } = top;
  const below = input.kind === 'project' ? input.input : input;
  const isUnordered = top.order.length + top.partition.length === 0;
  if (!isUnordered || below.kind !== 'top' || below.partition.length > 0) return top;
  const ordered: Top = { ...top, input: below, order: below.order };
  return input.kind === 'project' ? { ...input, input: ordered } : ordered;
}

/** A shared plan that has one use gains nothing by it, and would keep filters out. */
export function inlineShared(root: Plan): Plan {
  const uses = new Map<number, number>();
  for (const node of nodesOf(root))
    if (node.kind === 'shared') uses.set(node.id, (uses.get(node.id) ?? 0) + 1);
  return bottomUp(root, (plan) =>
    plan.kind === 'shared' && uses.get(plan.id) === 1
      ? project(plan.input, plan.columns, columnsOf(plan.input).map(refTo))
      : plan,
  );
}
