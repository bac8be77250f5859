/** UNION, INTERSECT and EXCEPT. */
import { SqlError } from '../errors.js';
import { refTo } from '../expressions/expression.js';
import type { Plan } from '../plan/plan.js';
import { columnsOf } from '../plan/shape.js';
import type { Name } from '../syntax/expression-tree.js';
import type { QueryBody, SetTree } from '../syntax/query-tree.js';
import { suggestion } from '../syntax/suggest.js';
import type { Type } from '../values/types.js';
import { distinctRows } from './distinct.js';
import { project } from './projection.js';
import { bindBody } from './query.js';
import { type Result, unordered, visibleColumns, type Wishes } from './result.js';
import { namesOf, type Scope } from './scope.js';
import { convert, pointingAt } from './typing.js';
import { columnType } from './values.js';

/** One side of an operation, and the places of its columns that take part. */
export interface Side {
  readonly result: Result;
  readonly places: readonly number[];
}

export function bindSide(tree: QueryBody, scope: Scope): Result {
  return bindBody(tree, scope, { staysUntyped: true });
}

export function bindSetOperation(tree: SetTree, scope: Scope, wishes: Wishes): Result {
  // A long chain leans to the left, and is walked without recursion.
  const chain: SetTree[] = [];
  let first: QueryBody = tree;
  for (; first.kind === 'set'; first = first.left) chain.push(first);
  return chain.reduceRight(
    (left, link) => combine(link, left, bindSide(link.right, scope), scope, wishes),
    bindSide(first, scope),
  );
}

export function combine(tree: SetTree, left: Result, right: Result, scope: Scope, { hints }: Wishes): Result {
  return pointingAt(tree.at, () => {
    const { operation, all } = tree;
    const { context } = scope;
    const sides = sidesOf(tree, left, right);
    const [leftTypes, rightTypes] = sides.map(typesOf);
    const types = leftTypes.map((type, i) =>
      columnType([type, rightTypes[i]], operation.toUpperCase(), hints?.[i]),
    );
    const [first, second] = sides.map((side) => conformed(side, types, scope));
    const columns = context.columnsLike(columnsOf(first));
    context.countNodes(1);
    if (operation !== 'union') {
      return unordered({ kind: 'set-operation', operation, all, left: first, right: second, columns });
    }
    const inputs = [first, second].flatMap((plan) => branchesOf(plan, all));
    const union: Plan = { kind: 'union', inputs, columns };
    return unordered(all ? union : distinctRows(union));
  });
}

/** The inputs of a union inside a union. Its DISTINCT is needless if the outer one has one too. */
function branchesOf(plan: Plan, all: boolean): readonly Plan[] {
  if (plan.kind === 'union') return plan.inputs;
  if (all || plan.kind !== 'aggregate' || plan.input.kind !== 'union') return [plan];
  return plan.calls.length === 0 && plan.groups === plan.input.columns ? plan.input.inputs : [plan];
}

export function sidesOf({ corresponding, operation }: SetTree, left: Result, right: Result): Side[] {
  if (!corresponding) {
    const places = Array.from({ length: left.width }, (_, i) => i);
    if (left.width === right.width) return [left, right].map((result) => ({ result, places }));
    const reason = `the sides of ${operation.toUpperCase()} have ${left.width} and ${right.width} columns`;
    throw new SqlError('syntax_error', reason);
  }
  const [leftNames, rightNames] = [left, right].map((result) => namesOf(visibleColumns(result)));
  const shared = leftNames.filter((name) => rightNames.includes(name));
  const wanted: readonly Partial<Name>[] =
    corresponding.length > 0 ? corresponding : shared.map((text) => ({ text }));
  if (wanted.length === 0)
    throw new SqlError('syntax_error', 'CORRESPONDING needs a column that both sides have');
  const placesIn = (names: string[]): number[] =>
    wanted.map(({ text = '', at }, i) => {
      if (!names.includes(text)) {
        const hint = suggestion(text, shared);
        throw new SqlError('undefined_column', `column "${text}" of CORRESPONDING is not on both sides`, {
          at,
          hint,
        });
      }
      if (
        names.indexOf(text) === names.lastIndexOf(text) &&
        wanted.findIndex((name) => name.text === text) === i
      ) {
        return names.indexOf(text);
      }
      throw new SqlError('ambiguous_column', `column "${text}" of CORRESPONDING comes twice`, { at });
    });
  return [
    { result: left, places: placesIn(leftNames) },
    { result: right, places: placesIn(rightNames) },
  ];
}

export function typesOf({ result, places }: Side): Type[] {
  const columns = columnsOf(result.plan);
  return places.map((place) => (result.untyped?.[place] ?? columns[place]).type);
}

/** Its plan, with just the columns that take part, and with these types. */
export function conformed({ result, places }: Side, types: readonly Type[], scope: Scope): Plan {
  const { plan, untyped } = result;
  const columns = columnsOf(plan);
  const outputs = places.map((place, i) => ({
    name: columns[place].name,
    expression: convert(untyped?.[place] ?? refTo(columns[place]), types[i], scope),
  }));
  const isSame =
    places.length === columns.length &&
    places.every((place, i) => place === i && columns[i].type === types[i]);
  return isSame ? plan : project(plan, outputs, scope.context);
}
