import { unsupported } from '../errors.js';
import type { Plan } from '../plan/plan.js';
import { nodesOf } from '../plan/shape.js';
import { volatileCallIn } from './safety.js';
import { isAppendOnly } from './traits.js';
import { expressionsOf } from './walk.js';

/** A view takes a row back by computing it again, so what differs each time may only be computed for rows that stay. */
export function refuseVolatile(root: Plan): void {
  for (const plan of nodesOf(root)) {
    const [found] = expressionsOf(plan).flatMap((each) => volatileCallIn(each) ?? []);
    if (!found || (plan.kind === 'project' && isAppendOnly(plan.input))) continue;
    const place =
      plan.kind === 'project'
        ? 'over rows that can change'
        : plan.kind === 'expand'
          ? 'in a table function'
          : 'in a condition';
    throw unsupported(
      `in a materialized view or a sink, ${found.name}() ${place}`,
      undefined,
      'Call it in the query that reads the view, or keep its value in a column with DEFAULT.',
    );
  }
}
