/** Functions that give rows, such as `generate_series` and `unnest`. */
import { unsupported } from '../errors.js';
import { type Column, type Expression, literal, partsOf, refTo } from '../expressions/expression.js';
import { isTableFunction, resolveTableFunction } from '../expressions/resolve.js';
import type { Expand, Plan } from '../plan/plan.js';
import { columnsOf } from '../plan/shape.js';
import type { CallTree } from '../syntax/expression-tree.js';
import { checkPlain, withUsualName } from './calls.js';
import type { BindContext } from './context.js';
import { bindAll, bindExpression } from './expression.js';
import { fingerprint } from './fingerprint.js';
import type { FromOf, Input } from './from.js';
import { ONE_ROW, Projection } from './projection.js';
import { namedColumns, type Scope } from './scope.js';
import { typed } from './typing.js';

type TableCall = Pick<Expand, 'name' | 'args' | 'outputs' | 'ordinal'>;

function bindTableCall(tree: CallTree, scope: Scope): TableCall {
  const { name } = tree;
  checkPlain(tree, scope);
  const resolved = resolveTableFunction(name, bindAll(tree.args, scope));
  if (!resolved) throw unsupported(`${name}() with these arguments`);
  for (const arg of resolved.args) scope.context.settle(arg);
  return { name, args: resolved.args, outputs: scope.context.columnsLike(resolved.outputs) };
}

function expand(input: Plan, call: TableCall, context: BindContext): Plan {
  const projection = new Projection(input, context);
  const hasSubquery = (arg: Expression): boolean => partsOf(arg).some(({ kind }) => kind === 'subquery');
  const args = call.args.map((arg) => (hasSubquery(arg) ? refTo(projection.columnFor(arg)) : arg));
  const plan: Plan = { kind: 'expand', input: projection.plan(), ...call, args };
  if (!call.args.some(hasSubquery)) return plan;
  const columns = [...columnsOf(input), ...call.outputs, ...(call.ordinal ? [call.ordinal] : [])];
  return { kind: 'project', input: plan, columns, expressions: columns.map(refTo) };
}

/** In FROM, any other function gives one row. */
export function bindFunctionItem(
  { call: written, withOrdinality, alias }: FromOf<'function'>,
  scope: Scope,
): Input {
  const { context } = scope;
  const tree = withUsualName(written, scope);
  const { name, at } = tree;
  const ordinal = withOrdinality ? context.column('ordinality', 'int8') : undefined;
  let plan: Plan;
  let outputs: readonly Column[];
  if (isTableFunction(name)) {
    const call = bindTableCall(tree, scope);
    outputs = call.outputs;
    plan = expand(ONE_ROW, ordinal ? { ...call, ordinal } : call, context);
  } else {
    const value = typed(bindExpression(tree, scope), scope);
    outputs = [context.column(name, value.type)];
    const expressions = ordinal ? [value, literal('int8', 1)] : [value];
    plan = { kind: 'project', input: ONE_ROW, columns: outputs.concat(ordinal ?? []), expressions };
  }
  // A lone column that has no name of its own is called as its item is.
  if (outputs.length === 1 && outputs[0].name === name)
    outputs = [{ ...outputs[0], name: alias?.name.text ?? written.name }];
  const columns = namedColumns(outputs.concat(ordinal ?? []));
  return {
    plan,
    names: {
      ranges: [{ name: { text: written.name, at }, columns, isScalar: columns.length === 1 }],
      columns,
    },
  };
}

/** The table function in a select list, which repeats each row for each of its own. */
export class SelectedSet {
  private call: TableCall | undefined;

  get outputs(): readonly Column[] {
    return this.call?.outputs ?? [];
  }

  bind(tree: CallTree, scope: Scope): Expression {
    const hint = 'Call it in FROM.';
    const call = bindTableCall(tree, scope);
    if (call.outputs.length > 1) throw unsupported(`${call.name}() in the select list`, tree.at, hint);
    const printOf = ({ name, args }: TableCall): string => `${name}(${args.map(fingerprint)})`;
    this.call ??= call;
    if (printOf(this.call) === printOf(call)) return refTo(this.call.outputs[0]);
    throw unsupported('a second set-returning function in the select list', tree.at, hint);
  }

  lift(change: (expression: Expression) => Expression): void {
    this.call &&= { ...this.call, args: this.call.args.map(change) };
  }

  /** It is planned once: below the aggregate if GROUP BY names it, and otherwise above the windows. */
  plan(input: Plan, context: BindContext): Plan {
    const { call } = this;
    this.call = undefined;
    return call ? expand(input, call, context) : input;
  }
}
