import { SqlError } from '../errors.js';
import { commonType } from '../expressions/coerce.js';
import { allOf, type Expression, partsOf, TRUE } from '../expressions/expression.js';
import { MAX_JOIN_COLUMNS } from '../limits.js';
import type { Plan } from '../plan/plan.js';
import { columnsOf } from '../plan/shape.js';
import type { Name } from '../syntax/expression-tree.js';
import type { FromTree } from '../syntax/query-tree.js';
import { suggestion } from '../syntax/suggest.js';
import { bindCondition } from './expression.js';
import { bindItem, type FromOf, type Input } from './from.js';
import { ONE_ROW } from './projection.js';
import { findColumn, innerScope, type Named, type Names, NO_NAMES, namesOf, type Scope } from './scope.js';
import { apply, convert, pointingAt } from './typing.js';
import { outerReferences } from './walk.js';

type JoinTree = FromOf<'join'>;

/** A comma in FROM. */
export function crossJoin(left: Input, right: FromTree, outer: Scope): Input {
  outer.context.countNodes(1);
  return joinTo(
    left,
    { type: 'cross', right, on: undefined, using: undefined, at: right.at },
    NO_NAMES,
    outer,
  );
}

export function bindJoin(tree: JoinTree, before: Names, outer: Scope): Input {
  return joinTo(bindItem(tree.left, before, outer), tree, before, outer);
}

function joinTo(
  left: Input,
  tree: Omit<JoinTree, 'kind' | 'left' | 'alias'>,
  before: Names,
  outer: Scope,
): Input {
  const type = tree.type === 'cross' ? 'inner' : tree.type;
  const keepsRight = type === 'right' || type === 'full';
  const isTemporal = !keepsRight && tree.right.kind === 'relation' && tree.right.isAsOfNow;
  const rightTree = isTemporal ? { ...tree.right, isAsOfNow: false } : tree.right;
  const right = bindItem(rightTree, sideBySide(before, left.names), outer);
  if (keepsRight) checkNotLateral(left.plan, right.plan, outer);
  checkNames(left.names, right.names);
  const scope = innerScope(outer, sideBySide(left.names, right.names), 'JOIN … ON');
  const { names: joined, condition } = tree.using
    ? bindUsing(usedNames(tree.using, left.names, right.names, tree.at), type, left.names, right.names, scope)
    : { names: scope.names, condition: tree.on ? bindCondition(tree.on, scope) : TRUE };
  const ranges = [
    ...rangesOf(left.names, keepsRight),
    ...rangesOf(right.names, type === 'left' || type === 'full'),
  ];
  const names = { ...joined, ranges };
  if (type === 'inner' && right.plan.kind === 'expand' && right.plan.input === ONE_ROW) {
    // A table function needs no join to meet each row on its left.
    const input: Plan = { ...right.plan, input: left.plan };
    return { names, plan: condition === TRUE ? input : { kind: 'filter', input, condition } };
  }
  const plan: Plan = { kind: 'join', type, left: left.plan, right: right.plan, keys: [], condition };
  return { names, plan: isTemporal ? { ...plan, isTemporal } : plan };
}

function rangesOf({ ranges }: Names, mayBeMissing: boolean): Names['ranges'] {
  return mayBeMissing ? ranges.map((range) => ({ ...range, mayBeMissing })) : ranges;
}

function sideBySide(left: Names, right: Names): Names {
  return { ranges: [...left.ranges, ...right.ranges], columns: [...left.columns, ...right.columns] };
}

function checkNames(left: Names, right: Names): void {
  if (left.columns.length + right.columns.length > MAX_JOIN_COLUMNS) {
    throw new SqlError('program_limit_exceeded', `a join may have at most ${MAX_JOIN_COLUMNS} columns`);
  }
  for (const { name } of right.ranges) {
    if (!left.ranges.some((range) => range.name.text === name.text)) continue;
    throw new SqlError('duplicate_alias', `two items of FROM are called "${name.text}"`, {
      at: name.at,
      hint: 'Give one of them an alias.',
    });
  }
}

function checkNotLateral(left: Plan, right: Plan, { context }: Scope): void {
  const ids = new Set(columnsOf(left).map(({ id }) => id));
  const reference = outerReferences(right).find(({ id }) => ids.has(id));
  if (!reference) return;
  throw new SqlError(
    'invalid_column_reference',
    "the right side of a RIGHT or FULL JOIN can't name its left side",
    {
      at: context.spellings.get(reference)?.at,
    },
  );
}

function usedNames(
  using: readonly Name[] | 'natural',
  left: Names,
  right: Names,
  at: number,
): readonly Name[] {
  if (using !== 'natural') return using;
  const onRight = new Set(namesOf(right.columns));
  return left.columns.filter(({ name }) => onRight.has(name)).map(({ name }) => ({ text: name, at }));
}

/** Each pair of columns becomes one, and those come first. */
function bindUsing(
  used: readonly Name[],
  type: JoinTree['type'],
  left: Names,
  right: Names,
  scope: Scope,
): { readonly names: Names; readonly condition: Expression } {
  const merged = new Map<string, Named>();
  const conditions = used.map((name) =>
    pointingAt(name.at, () => {
      if (merged.has(name.text))
        throw new SqlError('duplicate_column', `column "${name.text}" is in USING twice`);
      const pair = [usedColumn(name, left, 'left'), usedColumn(name, right, 'right')];
      // What FULL JOINs have merged is written out again in this condition.
      for (const side of pair) scope.context.countCopies(partsOf(side).length - 1);
      const common = commonType([pair[0].type, pair[1].type], 'JOIN … USING');
      const both = pair.map((side) => convert(side, common, scope));
      const expression = type === 'full' ? apply('coalesce', both, scope) : both[type === 'right' ? 1 : 0];
      merged.set(name.text, { name: name.text, expression });
      return apply('=', pair, scope);
    }),
  );
  const columns = [...merged.values(), ...scope.names.columns.filter(({ name }) => !merged.has(name))];
  return { names: { ranges: scope.names.ranges, columns }, condition: allOf(conditions) };
}

function usedColumn(name: Name, { columns }: Names, side: string): Expression {
  const found = findColumn(columns, name.text, name);
  if (found) return found.expression;
  throw new SqlError(
    'undefined_column',
    `column "${name.text}" of USING is not on the ${side} side of the join`,
    {
      hint: suggestion(name.text, namesOf(columns)),
    },
  );
}
