import { type Column, type Expression, refTo } from '../expressions/expression.js';
import type { Direction, Plan, Project, SortKey } from '../plan/plan.js';
import { columnsOf } from '../plan/shape.js';
import type { BindContext } from './context.js';
import { fingerprint } from './fingerprint.js';
import type { Named } from './scope.js';

/** What a SELECT with no FROM reads. */
export const ONE_ROW: Plan = { kind: 'values', columns: [], rows: [[]] };

/** A sort key that is not yet a column. */
export interface Sorted {
  readonly expression: Expression;
  readonly direction: Direction;
}

export function project(input: Plan, outputs: readonly Named[], context: BindContext): Project {
  const columns = outputs.map(({ name, expression }) => context.column(name, expression.type));
  return { kind: 'project', input, columns, expressions: outputs.map(({ expression }) => expression) };
}

/** Adds columns to a plan, for a node above it that can name nothing else. Equal expressions share one. */
export class Projection {
  private readonly columns: Column[];
  private readonly expressions: Expression[];
  private readonly known: Map<string, Column>;
  private readonly inputWidth: number;

  constructor(
    private readonly input: Plan,
    private readonly context: BindContext,
  ) {
    this.columns = [...columnsOf(input)];
    this.expressions = this.columns.map(refTo);
    this.known = new Map(this.columns.map((column, i) => [fingerprint(this.expressions[i]), column]));
    this.inputWidth = this.columns.length;
  }

  add(name: string, expression: Expression): Column {
    const column = this.context.column(name, expression.type);
    this.columns.push(column);
    this.expressions.push(expression);
    return column;
  }

  columnFor(expression: Expression): Column {
    const key = fingerprint(expression);
    const column = this.known.get(key) ?? this.add('?column?', expression);
    this.known.set(key, column);
    return column;
  }

  columnsFor(expressions: readonly Expression[]): Column[] {
    return expressions.map((expression) => this.columnFor(expression));
  }

  sortKeysFor(order: readonly Sorted[]): SortKey[] {
    return order.map(({ expression, direction }) => ({ column: this.columnFor(expression), ...direction }));
  }

  /** Call it after all columns have been asked for. */
  plan(): Plan {
    const { input, columns, expressions } = this;
    return columns.length === this.inputWidth ? input : { kind: 'project', input, columns, expressions };
  }
}
