import { compileRow } from '../expressions/compile.js';
import { refTo } from '../expressions/expression.js';
import type { Lowering } from '../lowering/lowering.js';
import type { Filter, Project } from '../plan/plan.js';
import { columnsOf } from '../plan/shape.js';
import type { Row } from '../values/types.js';
import { DeltaBuilder } from './delta.js';
import type { Step, StepContext, StepNode } from './step.js';

/** A filter, a projection, or a projection and the filter below it, as one compiled function. */
export function lowerEachRow(plan: Project | Filter, { lower, environment }: Lowering): StepNode {
  const filter = plan.kind === 'filter' ? plan : plan.input.kind === 'filter' ? plan.input : undefined;
  const { input } = filter ?? plan;
  const columns = columnsOf(input);
  const expressions = plan.kind === 'project' ? plan.expressions : columns.map(refTo);
  const keepsRows =
    expressions.length === columns.length &&
    expressions.every((each, i) => each.kind === 'column' && each.id === columns[i].id);
  if (keepsRows && !filter) return lower(input);
  const transform = compileRow(expressions, columns, environment, filter?.condition);
  return {
    kind: 'operator',
    name: plan.kind,
    inputs: [lower(input)],
    create: (context) => eachRow(transform, context),
  };
}

/** A row that fails on its way in fails again on its way out, so nothing is taken away that was never added. */
function eachRow(transform: (row: Row) => Row | undefined, context: StepContext): Step {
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
