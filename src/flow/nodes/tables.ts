/** The nodes that make a table from a stream, or read one for a stream. */
import { combine } from '../../operators/combine.js';
import type { Stage } from '../../operators/operator.js';
import { tableAggregate } from '../../operators/table-aggregate.js';
import type { OperatorOptions } from '../../plan/plan.js';
import { type Aggregators, describeAggregates, layoutOf, toAggregates } from '../aggregation.js';
import { after, type NodeRef } from '../graph-builder.js';
import { type StateOptions, stateRules, ttlOf } from './options.js';

export interface LatestOptions<T> extends StateOptions {
  readonly deleteWhen?: (record: T) => unknown;
}
export interface LookupOptions extends OperatorOptions {}

export function addAggregate(
  node: NodeRef,
  aggregators: Aggregators<never>,
  options: StateOptions | undefined,
): NodeRef {
  const ttlMs = ttlOf(options);
  const aggregates = toAggregates(aggregators, ['key'], ttlMs !== undefined);
  const marks = ttlMs === undefined ? (['marks'] as const) : [];
  const stages: Stage[] = [
    {
      needs: 'any',
      records: 'tuples',
      ignores: marks,
      create: (context) => combine(aggregates, undefined, context),
    },
    {
      needs: 'key',
      emits: 'results',
      ignores: ['watermarks', ...marks],
      create: (context) => tableAggregate(aggregates, ttlMs, context),
    },
  ];
  const config = { aggregators: describeAggregates(aggregates), ...(ttlMs && { ttlMs }) };
  const layout = { aggregators: layoutOf(aggregates) };
  return after(node, { kind: 'aggregate', options, rules: stateRules, config, layout, stages }, 'view');
}

export function addLatest<T>(node: NodeRef, options: LatestOptions<T> | undefined): NodeRef {
  throw new Error('addLatest is not built');
}
export function addToTable(node: NodeRef, keyOf: unknown, options: OperatorOptions | undefined): NodeRef {
  throw new Error('addToTable is not built');
}
export function addLookup(
  node: NodeRef,
  table: unknown,
  keyOf: unknown,
  combine: unknown,
  options: LookupOptions | undefined,
): NodeRef {
  throw new Error('addLookup is not built');
}
