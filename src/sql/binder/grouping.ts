import { SqlError } from '../errors.js';
import { type Column, type ColumnRef, type Expression, literal, refTo } from '../expressions/expression.js';
import type { Aggregate, AggregateCall, Plan } from '../plan/plan.js';
import { columnsOf } from '../plan/shape.js';
import { type Aggregates, type GroupingCall, planCall } from './aggregates.js';
import type { BindContext } from './context.js';
import { sharer } from './copies.js';
import { fingerprint } from './fingerprint.js';
import type { GroupBy } from './group-by.js';
import { Projection, project } from './projection.js';
import type { Scope } from './scope.js';
import { isExpression, transform } from './walk.js';

interface Key {
  /** Its column below the aggregate, and above it. They differ if some grouping set makes it NULL. */
  readonly below: Column;
  readonly above: Column;
}

/** The aggregate of one SELECT. Expressions are first bound over its input, and then lifted above it. */
export class Grouping {
  private readonly context: BindContext;
  private readonly projection: Projection;
  private readonly inputIds: ReadonlySet<number>;
  private readonly keys: Key[] = [];
  private readonly places = new Map<string, number>();
  private readonly sets: number[][];
  /** The columns of each table whose primary key is in every set. */
  private readonly dependent = new Set<string>();

  constructor(
    input: Plan,
    { keys, sets }: GroupBy,
    private readonly aggregates: Aggregates,
    { context, names }: Scope,
  ) {
    this.context = context;
    this.projection = new Projection(input, context);
    this.inputIds = new Set(columnsOf(input).map(({ id }) => id));
    this.sets = sets.map((set) => [...set]);
    for (const key of keys) this.addKey(key);
    const isInAll = (column: Column): boolean =>
      sets.every((set) => set.includes(this.places.get(fingerprint(refTo(column))) ?? -1));
    for (const { key, columns } of names.ranges) {
      if (key?.every(isInAll))
        for (const { expression } of columns) this.dependent.add(fingerprint(expression));
    }
  }

  /** Puts the groups' columns in the place of what they group by, in subqueries too. */
  lift(expression: Expression): Expression {
    return transform(expression, (piece) => {
      if (!isExpression(piece)) return undefined;
      // The 1 of `a + 1` is not that of `SELECT 1 … GROUP BY 1`.
      if (piece.kind === 'literal' && piece !== expression) return piece;
      const place = this.places.get(fingerprint(piece));
      if (place !== undefined) return refTo(this.keys[place].above);
      if (piece.kind !== 'column') return undefined;
      return this.inputIds.has(piece.id) ? this.liftUngrouped(piece) : piece;
    });
  }

  /** Call it after all expressions have been lifted. `inputSize` counts the nodes of the input. */
  plan(inputSize: number): Plan {
    const { context, keys, sets, aggregates } = this;
    const calls = aggregates.calls.map((call) => planCall(call, this.projection));
    const input = this.projection.plan();
    context.countNodes(2 * sets.length);
    if (sets.length > 1) return this.planSets(input, calls, sharer(input, inputSize, context));
    const aggregate: Plan = { kind: 'aggregate', input, groups: keys.map(({ below }) => below), calls };
    const { groupings } = aggregates;
    if (groupings.length === 0) return aggregate;
    const passed = columnsOf(aggregate);
    return {
      kind: 'project',
      input: aggregate,
      columns: [...passed, ...groupings.map(({ output }) => output)],
      expressions: [...passed.map(refTo), ...groupings.map((call) => this.maskOf(call, sets[0]))],
    };
  }

  private addKey(expression: Expression): number {
    const below = this.projection.columnFor(expression);
    const above = this.sets.length > 1 ? this.context.column(below.name, below.type) : below;
    this.places.set(fingerprint(expression), this.keys.length);
    return this.keys.push({ below, above }) - 1;
  }

  private liftUngrouped(reference: ColumnRef): Expression {
    if (this.dependent.has(fingerprint(reference))) {
      const place = this.addKey(reference);
      for (const set of this.sets) set.push(place);
      return refTo(this.keys[place].above);
    }
    const { text, at } = this.context.spellings.get(reference) ?? { text: '?column?', at: undefined };
    throw new SqlError('grouping_error', `column "${text}" must be in GROUP BY, or inside an aggregate`, {
      at,
    });
  }

  /** One aggregate for each set, all made to have the same columns. */
  private planSets(input: Plan, calls: readonly AggregateCall[], use: () => Plan): Plan {
    const { context, keys, aggregates } = this;
    const columns = [...keys.map(({ above }) => above), ...aggregates.outputs];
    const inputs = this.sets.map((set) => {
      const groups = set.map((place) => keys[place].below);
      const aggregate = movedTo({ kind: 'aggregate', input, groups, calls }, use(), context);
      const expressions = [
        ...keys.map(({ below }, place) =>
          set.includes(place) ? refTo(aggregate.groups[set.indexOf(place)]) : literal(below.type, null),
        ),
        ...aggregate.calls.map(({ output }) => refTo(output)),
        ...aggregates.groupings.map((call) => this.maskOf(call, set)),
      ];
      const outputs = expressions.map((expression, i) => ({ name: columns[i].name, expression }));
      return project(aggregate, outputs, context);
    });
    return { kind: 'union', inputs, columns };
  }

  /** A bit for each argument, which is 1 if the set lacks it. */
  private maskOf({ args, at }: GroupingCall, set: readonly number[]): Expression {
    let mask = 0;
    for (const arg of args) {
      const place = this.places.get(fingerprint(arg));
      if (place === undefined) {
        throw new SqlError('grouping_error', 'the arguments of grouping() must be in GROUP BY', { at });
      }
      mask = mask * 2 + (set.includes(place) ? 0 : 1);
    }
    return literal('int4', mask);
  }
}

/** The same aggregate with new outputs, over another input whose columns match by place. */
function movedTo(aggregate: Aggregate, input: Plan, context: BindContext): Aggregate {
  const columns = columnsOf(input);
  const byId = new Map(columnsOf(aggregate.input).map(({ id }, i) => [id, columns[i]]));
  const moved = (column: Column): Column => byId.get(column.id) as Column;
  const calls = aggregate.calls.map((call) => ({
    ...call,
    args: call.args.map(moved),
    order: call.order.map((key) => ({ ...key, column: moved(key.column) })),
    output: context.column(call.output.name, call.output.type),
    ...(call.filter && { filter: moved(call.filter) }),
  }));
  return { kind: 'aggregate', input, groups: aggregate.groups.map(moved), calls };
}
