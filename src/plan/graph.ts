/** A plan together with its callbacks. Each thread builds its own, by running the builder. */
import type { SourceDefinition } from '../core/source.js';
import type { Limits } from '../mailbox/bounded-queue.js';
import type { Stage } from '../operators/operator.js';
import type { OperatorOptions, Plan, PlanNode } from './plan.js';

/** What a function source is given. */
export interface OpenContext {
  /** How many of its records have been committed. Always 0 for a job that starts afresh. */
  readonly offset: number;
  /** Aborted when the job no longer wants records. */
  readonly signal: AbortSignal;
}

/** Where the records of a node with no inputs come from. */
export type Origin =
  | { readonly type: 'input'; readonly limits: Limits }
  | { readonly type: 'function'; open(context: OpenContext): unknown }
  | { readonly type: 'source'; readonly definition: SourceDefinition<unknown, unknown, unknown, unknown> };

export type PortKind = 'input' | 'output' | 'live' | 'view';

export interface GraphNode extends PlanNode {
  readonly options: OperatorOptions;
  /** Each reads the one before. A port's node has none, as the job supplies its one stage. */
  readonly stages: readonly Stage[];
  readonly origin?: Origin;
}

export interface Graph {
  readonly nodes: readonly GraphNode[];
  readonly ports: readonly { readonly name: string; readonly kind: PortKind; readonly node: number }[];
}

/** What `pipeline()` enters among a module's definitions. */
export interface DefinedPipeline {
  build(params: unknown): Graph;
}

export function toPlan({ nodes }: Graph): Plan {
  return { nodes: nodes.map(({ id, kind, name, inputs, config }) => ({ id, kind, name, inputs, config })) };
}
