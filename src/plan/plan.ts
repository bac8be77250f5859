/** What happens when a callback throws or a record can't be read. */
export type ErrorPolicy = 'restart' | 'skip' | 'fail';

/** What every operator takes in its last argument. */
export interface OperatorOptions {
  /** Shown in plans, statistics and errors. No two operators may share one. */
  readonly name?: string;
  /** Runs the operator on one thread only. */
  readonly parallelism?: 1;
  /** The batches, and their estimated bytes, that each sender may have waiting. Default: 8 batches. */
  readonly mailbox?: { readonly capacity?: number; readonly bytes?: number };
  /** Default: the job's. */
  readonly onError?: ErrorPolicy;
}

/** One operator of a plan. */
export interface PlanNode {
  /** Its place in `Plan.nodes`. */
  readonly id: number;
  /** The method that made it, such as `'filter'`, or the kind of port: `'output'`, `'live'` or `'view'`. */
  readonly kind: string;
  readonly name: string;
  /** The ids of the nodes that it reads. */
  readonly inputs: readonly number[];
  readonly config: Readonly<Record<string, unknown>>;
}

/** A pipeline's graph as plain data, without its callbacks. */
export interface Plan {
  readonly nodes: readonly PlanNode[];
}

/** Describes the first node in which two plans differ, or gives `undefined` if none does. */
export function firstDifference(here: Plan, there: Plan): string | undefined {
  const describe = (node: PlanNode | undefined): string =>
    node
      ? `"${node.name}" ${JSON.stringify({ kind: node.kind, inputs: node.inputs, ...node.config })}`
      : 'nothing';
  for (let id = 0; id < Math.max(here.nodes.length, there.nodes.length); id++) {
    const [ours, theirs] = [describe(here.nodes[id]), describe(there.nodes[id])];
    if (ours !== theirs) return `${theirs} in place of ${ours}`;
  }
  return undefined;
}
