import { MAX_RECURSION_ROUNDS, MAX_RECURSION_ROWS } from '../../limits.js';
import type { Lowering } from '../../lowering/lowering.js';
import type { Recursive } from '../../plan/plan.js';
import type { StepNode } from '../step.js';
import type { RecursionLimits } from './gate.js';
import { Recursion } from './recursion.js';
import { Rounds } from './rounds.js';

const LIMITS: RecursionLimits = { rounds: MAX_RECURSION_ROUNDS, rows: MAX_RECURSION_ROWS };

/** One step, on one thread. The parts of its body that are the same in every round run outside it. */
export function lowerRecursive(plan: Recursive, { lower, nested }: Lowering, limits = LIMITS): StepNode {
  const rounds = new Rounds(plan);
  const inputs = [lower(plan.base)];
  const leaves: StepNode[] = [];
  const working = fedLeaf();
  const root = nested((part) => {
    if (rounds.recurs(part)) return part.kind === 'working' ? working : undefined;
    inputs.push(lower(part));
    leaves.push(fedLeaf());
    return leaves.at(-1);
  }).lower(rounds.rewrite());
  return {
    kind: 'operator',
    name: 'recursive',
    inputs,
    keyOf: inputs.map(() => () => null),
    create: (context) => new Recursion(plan, { root, working, leaves }, limits, context),
  };
}

/** A leaf of the body, which the recursion feeds. */
function fedLeaf(): StepNode {
  return { kind: 'constant', rows: [] };
}
