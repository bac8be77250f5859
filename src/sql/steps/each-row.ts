import { compileChain, type RowChange } from '../expressions/compile.js';
import type { Environment } from '../expressions/environment.js';
import type { Lowering } from '../lowering/lowering.js';
import type { Filter, Plan, Project } from '../plan/plan.js';
import { columnsOf } from '../plan/shape.js';
import type { Row } from '../values/types.js';
import { DeltaBuilder } from './delta.js';
import type { Step, StepContext, StepNode } from './step.js';

export type Transform = (row: Row) => Row | undefined;

/** The filters and projections at the top of a plan as one compiled function, and what is below them. */
export function chainOf(plan: Plan, environment: Environment): { transform: Transform; input: Plan } {
  const changes: RowChange[] = [];
  let input = plan;
  for (; input.kind === 'filter' || input.kind === 'project'; input = input.input) {
    if (input.kind === 'filter') changes.unshift({ condition: input.condition });
    else changes.unshift({ expressions: input.expressions, columns: columnsOf(input) });
  }
  return { transform: compileChain(changes, columnsOf(input), environment), input };
}

export function lowerEachRow(plan: Project | Filter, { lower, environment }: Lowering): StepNode {
  if (plan.kind === 'project' && keepsRows(plan)) return lower(plan.input);
  const { transform, input } = chainOf(plan, environment);
  return {
    kind: 'operator',
    name: plan.kind,
    inputs: [lower(input)],
    create: (context) => eachRow(transform, context),
  };
}

function keepsRows({ expressions, input }: Project): boolean {
  const columns = columnsOf(input);
  return (
    expressions.length === columns.length &&
    expressions.every((each, i) => each.kind === 'column' && each.id === columns[i].id)
  );
}

/** A row that fails on its way in fails again on its way out, so nothing is taken away that was never added. */
function eachRow(transform: Transform, context: StepContext): Step {
  const out = new DeltaBuilder();
  return {
    take({ rows, weights }) {
      for (let i = 0; i < rows.length; i++) {
        try {
          const row = transform(rows[i]);
          if (row) out.add(row, weights[i]);
        } catch (error) {
          context.reject(rows[i], weights[i], error);
        }
      }
      return out.take();
    },
  };
}
