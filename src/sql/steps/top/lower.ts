import type { Lowering } from '../../lowering/lowering.js';
import { isAppendOnly } from '../../optimiser/traits.js';
import { clocksOf } from '../../plan/bound.js';
import type { Top } from '../../plan/plan.js';
import { columnsOf } from '../../plan/shape.js';
import { layoutOf } from '../ordered/layout.js';
import type { StepNode } from '../step.js';
import { IncrementalTop } from './incremental-top.js';
import { plainTop } from './plain-top.js';

/** ORDER BY with LIMIT and OFFSET, over all rows or in each partition. */
export function lowerTop(plan: Top, { lower }: Lowering): StepNode {
  if (plan.limit === 0) return { kind: 'constant', rows: [] };
  if (plan.limit === Infinity && plan.offset === 0) return lower(plan.input);
  const layout = layoutOf(columnsOf(plan.input), plan.partition, plan.order);
  return {
    kind: 'operator',
    name: 'top',
    inputs: [lower(plan.input)],
    keyOf: [layout.keyOf],
    clocks: clocksOf(plan.expiry?.bound),
    create: (context) =>
      context.runsOnce
        ? plainTop(plan, layout)
        : new IncrementalTop(plan, layout, isAppendOnly(plan.input), context),
  };
}
