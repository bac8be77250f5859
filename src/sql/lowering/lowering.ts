import type { Environment } from '../expressions/environment.js';
import type { Plan } from '../plan/plan.js';
import type { StepNode } from '../steps/step.js';

/** What the function that lowers one kind of node is given. */
export interface Lowering {
  readonly environment: Environment;
  /** The steps of a plan. Those of a `shared` plan are made once. */
  lower(plan: Plan): StepNode;
  /** Another lowering, for steps that run apart. For a node that `replace` gives steps for, it takes those. */
  nested(replace: (plan: Plan) => StepNode | undefined): Lowering;
}
