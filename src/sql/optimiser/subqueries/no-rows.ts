/** An aggregate with no groups has a row even for no input, such as a count of 0. Grouped by outer values it has not. */
import { foldOf } from '../../aggregates/fold.js';
import type { Environment } from '../../expressions/environment.js';
import { type Expression, literal, refTo, TRUE } from '../../expressions/expression.js';
import type { AggregateCall, Plan } from '../../plan/plan.js';
import { columnsOf } from '../../plan/shape.js';
import { join, project, when } from '../build.js';
import type { Fresh } from '../fresh.js';

/** What the passes that remove lateral joins need. */
export interface Tools {
  readonly fresh: Fresh;
  readonly environment: Environment;
}

/** Each row of `left`, and then the outputs of `calls`: those of its match in `grouped`, or else those of no rows. */
export function joinAggregates(
  left: Plan,
  grouped: Plan,
  conditions: readonly Expression[],
  calls: readonly AggregateCall[],
  { fresh, environment }: Tools,
): Plan {
  const outputs = calls.map(({ output }) => output);
  const found = fresh.columns(outputs);
  const isFound = fresh.column({ name: 'found', type: 'boolean' });
  const groups = columnsOf(grouped).filter(({ id }) => !outputs.some((output) => output.id === id));
  const right = project(
    grouped,
    [...groups, ...found, isFound],
    [...groups.map(refTo), ...outputs.map(refTo), TRUE],
  );
  const values = calls.map((call, i) => {
    const fold = foldOf(call, environment);
    const ofNoRows = literal(call.output.type, fold.result(fold.init()));
    return ofNoRows.value === null ? refTo(found[i]) : when(refTo(isFound), refTo(found[i]), ofNoRows);
  });
  const own = columnsOf(left);
  return project(join('left', left, right, conditions), [...own, ...outputs], [...own.map(refTo), ...values]);
}
