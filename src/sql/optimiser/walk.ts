/** Ways to go through a plan that do the work for a shared part only once. */
import type { Expression } from '../expressions/expression.js';
import type { Plan } from '../plan/plan.js';
import { inputsOf, withInputs } from '../plan/shape.js';

export type Pass = (plan: Plan) => Plan;

/** Plans never change, so what is found out about one stays true. */
export function remembered<T>(find: (plan: Plan) => T): (plan: Plan) => T {
  const found = new WeakMap<Plan, T>();
  return (plan) => {
    if (!found.has(plan)) found.set(plan, find(plan));
    return found.get(plan) as T;
  };
}

/** `change` decides for itself when to go on to a node's inputs, which it does by calling `descend` on the node. */
export function transform(root: Plan, change: (plan: Plan, descend: Pass, visit: Pass) => Plan): Plan {
  const shared = new Map<number, Plan>();
  const visit: Pass = (plan) => change(plan, descend, visit);
  const descend: Pass = (plan) => {
    if (plan.kind !== 'shared') return withInputs(plan, inputsOf(plan).map(visit));
    if (!shared.has(plan.id)) shared.set(plan.id, visit(plan.input));
    return { ...plan, input: shared.get(plan.id) as Plan };
  };
  return visit(root);
}

/** `change` is given each node after its inputs have been changed. */
export function bottomUp(root: Plan, change: Pass): Plan {
  return transform(root, (plan, descend) => change(descend(plan)));
}

/** Those of the node itself that may name columns. */
export function expressionsOf(plan: Plan): readonly Expression[] {
  switch (plan.kind) {
    case 'project':
      return plan.expressions;
    case 'filter':
      return [plan.condition];
    case 'expand':
      return plan.args;
    case 'join':
      return plan.mark ? [plan.condition, plan.mark.test] : [plan.condition];
    default:
      return [];
  }
}

export function mapExpressions(plan: Plan, change: (expression: Expression) => Expression): Plan {
  switch (plan.kind) {
    case 'project':
      return { ...plan, expressions: plan.expressions.map((each) => change(each)) };
    case 'filter':
      return { ...plan, condition: change(plan.condition) };
    case 'expand':
      return { ...plan, args: plan.args.map((each) => change(each)) };
    case 'join': {
      const mark = plan.mark && { mark: { ...plan.mark, test: change(plan.mark.test) } };
      return { ...plan, condition: change(plan.condition), ...mark };
    }
    default:
      return plan;
  }
}
