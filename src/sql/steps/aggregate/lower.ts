/**
 * GROUP BY and DISTINCT. An epoch's rows are first gathered by group, so that a group is looked up, and
 * emits, only once. If all calls can merge, that starts before the exchange:
 *
 *   rows ──▶ combine ──(cells of groups, by key)──▶ groups ──▶ rows
 */
import type { Column } from '../../expressions/expression.js';
import type { Lowering } from '../../lowering/lowering.js';
import { distanceBetween, inStepWith } from '../../optimiser/bounds.js';
import { isAppendOnly } from '../../optimiser/traits.js';
import { clocksOf } from '../../plan/bound.js';
import type { Aggregate } from '../../plan/plan.js';
import { columnsOf, positionOf } from '../../plan/shape.js';
import { chainOf } from '../each-row.js';
import { groupPlaces, type Implied } from '../group-places.js';
import { RowIndex } from '../row-index.js';
import type { StepNode } from '../step.js';
import { layoutOf } from './calls.js';
import { combine } from './combine.js';
import { Gathering, type GroupIndex } from './gathering.js';
import { GroupsStep } from './groups.js';
import type { Feed } from './intake.js';
import { aggregateOnce } from './once.js';
import { ValueIndex } from './value-index.js';

export function lowerAggregate(plan: Aggregate, { lower, environment }: Lowering): StepNode {
  const { groups, expiry } = plan;
  const appends = isAppendOnly(plan.input);
  const layout = layoutOf(plan, appends ? 'appends' : 'any', environment);
  const columns = columnsOf(plan.input);
  const inRows = groups.map((column) => positionOf(column, columns));
  const inCells = groups.map((_, i) => layout.groupsAt + i);
  const isCombined = layout.listed.length === 0;
  const feed: Feed = { plan, layout, isCombined, positions: isCombined ? inCells : inRows };
  // Lists have slots of their own, so with them the key must tell the whole group.
  const implied = isCombined ? impliedBy(plan) : [];
  const { keyOf } = groupPlaces(groups, feed.positions, expiry, implied);

  const combined = (): StepNode => {
    const { transform, input } = chainOf(plan.input, environment);
    return {
      kind: 'operator',
      name: 'combine',
      inputs: [lower(input)],
      create: (context) =>
        combine(transform, layout, new Gathering(layout, inRows, indexFor(plan, implied)), context),
    };
  };
  const input = isCombined ? combined() : lower(plan.input);
  // With no groups there is a row from the first epoch on, and only the thread that this reaches gives it.
  const inputs: StepNode[] = groups.length > 0 ? [input] : [input, { kind: 'constant', rows: [[null]] }];
  return {
    kind: 'operator',
    name: plan.calls.length > 0 ? 'aggregate' : 'distinct',
    inputs,
    keyOf: inputs.map(() => keyOf),
    clocks: clocksOf(expiry?.bound),
    create(context) {
      if (!context.runsOnce || plan.emitsOnClose)
        return new GroupsStep(feed, groupPlaces(groups, inCells, expiry, implied), appends, context);
      return aggregateOnce(
        isCombined ? feed : { ...feed, layout: layoutOf(plan, 'once', environment) },
        context,
      );
    },
  };
}

function impliedBy({ expiry, groups, input }: Aggregate): Implied[] {
  if (!expiry) return [];
  return inStepWith(expiry.column, groups, input).map((column) => ({
    column,
    distance: distanceBetween(expiry.column, column, input),
  }));
}

/** For the first stage. The columns of `implied` are a fixed distance apart, so one of them stands for all. */
function indexFor({ groups, input, expiry }: Aggregate, implied: readonly Implied[]): GroupIndex {
  const columns = columnsOf(input);
  const place = (column: Column): number => positionOf(column, columns);
  const time = expiry?.column;
  const others = groups.filter((each) => !implied.some(({ column }) => column === each));
  if (others.length === 1 && others[0].type === 'varchar')
    return new ValueIndex(place(others[0]), time ? place(time) : -1);
  return new RowIndex(
    groups.map(place),
    groups.map(({ type }) => type),
    'equal',
  );
}
