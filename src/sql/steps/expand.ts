import { newTuple } from '../../core/arrays.js';
import { compileRow } from '../expressions/compile.js';
import { tableFunction } from '../expressions/table-functions.js';
import type { Lowering } from '../lowering/lowering.js';
import type { Expand } from '../plan/plan.js';
import { columnsOf } from '../plan/shape.js';
import type { Row, Value } from '../values/types.js';
import { DeltaBuilder } from './delta.js';
import type { StepNode } from './step.js';

/** Gives each row once for each row of a table function. */
export function lowerExpand(plan: Expand, { lower, environment }: Lowering): StepNode {
  const argsOf = compileRow(plan.args, columnsOf(plan.input), environment);
  const types = plan.args.map(({ type }) => type);
  const run = tableFunction(plan.name, types);
  return {
    kind: 'operator',
    name: plan.name,
    inputs: [lower(plan.input)],
    create: (context) => ({
      *take({ rows, weights }) {
        const out = new DeltaBuilder();
        for (const [i, row] of rows.entries()) {
          try {
            let count = 0;
            for (const made of run(...(argsOf(row) as Row))) {
              out.add(plan.ordinal ? [...row, ...made, ++count] : joined(row, made), weights[i]);
              if (out.isFull) yield* out.take();
            }
          } catch (error) {
            context.reject(row, weights[i], error);
          }
        }
        yield* out.take();
      },
    }),
  };
}

function joined(left: Row, right: Row): Row {
  if (left.length === 0) return right;
  const row = newTuple<Value>(left.length + right.length);
  for (let i = 0; i < left.length; i++) row[i] = left[i];
  for (let i = 0; i < right.length; i++) row[left.length + i] = right[i];
  return row;
}
