import { SqlError } from '../errors.js';
import { type Column, partsOf } from '../expressions/expression.js';
import { MAX_PLAN_NODES } from '../limits.js';
import type { Plan } from '../plan/plan.js';
import { columnsOf, inputsOf } from '../plan/shape.js';
import type { Field } from '../values/types.js';
import { expressionsOf } from './walk.js';

/** Hands out ids, for columns and shared plans, that a plan does not use. */
export class Fresh {
  private last = 0;

  constructor(root: Plan) {
    for (const node of allNodes(root)) {
      if ('id' in node) this.last = Math.max(this.last, node.id);
      for (const { id } of columnsOf(node)) this.last = Math.max(this.last, id);
    }
  }

  id(): number {
    return ++this.last;
  }

  column({ name, type }: Field): Column {
    return { id: this.id(), name, type };
  }

  columns(fields: readonly Field[]): Column[] {
    return fields.map((field) => this.column(field));
  }
}

/** On their way, plans have projections that are merged in the end. */
const SLACK = 2;

/** With those of its subqueries. It throws as soon as there are far too many. */
export function allNodes(root: Plan): Plan[] {
  const nodes = [root];
  const shared = new Set<number>();
  for (const node of nodes) {
    checkSize(nodes.length / SLACK);
    if (node.kind === 'shared' && shared.has(node.id)) continue;
    if (node.kind === 'shared') shared.add(node.id);
    for (const input of inputsOf(node)) nodes.push(input);
    for (const expression of expressionsOf(node)) {
      for (const part of partsOf(expression)) if (part.kind === 'subquery') nodes.push(part.plan);
    }
  }
  return nodes;
}

export function checkSize(nodes: number): void {
  if (nodes <= MAX_PLAN_NODES) return;
  throw new SqlError(
    'statement_too_complex',
    `the plan of a query may have at most ${MAX_PLAN_NODES} steps`,
    {
      hint: 'Make a part of it a materialized view.',
    },
  );
}
