/**
 * Random expressions. A scope has the `columns` at hand and the `outer` ones, each `{ text, type }`, the
 * `relations` that may be read, the database's `types`, and the `depth` to which queries may still nest.
 */
import { AGGREGATES, CALLS, filled, ORDERED_AGGREGATES } from './functions.js';
import { subqueryCondition, subqueryValue } from './subqueries.js';
import { constant } from './values.js';

export const COMPARISONS = ['=', '<>', '<', '<=', '>', '>='];

export function anyType({ draw, types }) {
  return draw.chance(50) ? 'int' : draw.pick(types);
}

function leaf({ draw, columns, outer }, type) {
  const isOuter = outer.length > 0 && draw.chance(12);
  const choices = (isOuter ? outer : columns).filter((column) => column.type === type);
  return choices.length > 0 && draw.chance(90) ? draw.pick(choices).text : constant(draw, type);
}

/** `size` bounds how deep its calls nest. */
export function expression(scope, type, size = 2) {
  const { draw } = scope;
  if (size <= 0) return leaf(scope, type);
  const inner = (innerType = type) => expression(scope, innerType, size - 1);
  const isAtHand = scope.columns.some((column) => column.type === type);
  return draw.oneOf({
    column: [isAtHand ? 30 : 4, () => leaf(scope, type)],
    call: [12, () => filled(draw.word(...CALLS[type]), inner)],
    condition: [type === 'boolean' ? 10 : 0, () => condition(scope, size - 1)],
    CASE: [
      2,
      () =>
        `CASE WHEN ${condition(scope, size - 1)} THEN ${inner()}${draw.chance(70) ? ` ELSE ${inner()}` : ''} END`,
    ],
    'simple CASE': [1, () => `CASE ${inner('int')} WHEN 1 THEN ${inner()} WHEN 2 THEN ${inner()} END`],
    choice: [3, () => `${draw.word('coalesce', 'nullif', 'greatest', 'least')}(${inner()}, ${inner()})`],
    'guarded division': [type === 'int' ? 1 : 0, () => guardedDivision(scope)],
    'scalar subquery': [scope.depth > 0 ? 4 : 0, () => subqueryValue(scope, type)],
  });
}

function guardedDivision(scope) {
  const divisor = scope.columns.find(({ type }) => type === 'int')?.text ?? '2';
  return `CASE WHEN ${divisor} <> 0 THEN 12 / ${divisor} END`;
}

/** It holds more often than not, so that views have rows. */
export function condition(scope, size = 2) {
  const { draw } = scope;
  const { type } = scope.columns.length > 0 ? draw.pick(scope.columns) : { type: 'int' };
  const value = () => expression(scope, type, size - 1);
  const other = () => (draw.chance(50) ? constant(draw, type) : value());
  const inner = () => condition(scope, size - 1);
  const maybeNot = () => (draw.chance(50) ? 'NOT ' : '');
  const nests = size > 0;
  return draw.oneOf({
    comparison: [10, () => `(${value()} ${draw.pick([...COMPARISONS, '<>', '<=', '>='])} ${other()})`],
    'IS NULL': [3, () => `(${value()} IS ${draw.chance(75) ? 'NOT ' : ''}NULL)`],
    'IS DISTINCT FROM': [2, () => `(${value()} IS ${maybeNot()}DISTINCT FROM ${other()})`],
    BETWEEN: [1, () => `(${value()} ${maybeNot()}BETWEEN ${other()} AND ${other()})`],
    'IN list': [2, () => `(${value()} ${maybeNot()}IN (${draw.times(1, 3, other).join(', ')}))`],
    'boolean call': [1, () => filled(draw.word(...CALLS.boolean), (each) => leaf(scope, each))],
    AND: [nests, () => `(${inner()} AND ${inner()})`],
    OR: [nests * 5, () => `(${inner()} OR ${inner()})`],
    NOT: [nests, () => `(NOT ${inner()})`],
    'subquery condition': [scope.depth > 0 ? 9 : 0, () => subqueryCondition(scope)],
  });
}

/** Compares a column of each list, as a join or a correlation does. */
export function link(draw, first, second, isEquality = draw.chance(70)) {
  const pairs = first.flatMap((a) => second.filter((b) => b.type === a.type).map((b) => [a, b]));
  if (pairs.length === 0) return 'true';
  const [a, b] = draw.shuffled(draw.pick(pairs));
  if (!isEquality) return `${a.text} ${draw.pick(['<', '<=', '>=', '<>', 'IS NOT DISTINCT FROM'])} ${b.text}`;
  const change =
    a.type === 'int' && draw.chance(20) ? draw.pick([' + 1', ' % 2', '::bigint', '::numeric']) : '';
  return `${a.text}${change} = ${b.text}`;
}

/** An aggregate of the scope's rows, or with `over` a window function. */
export function aggregate(scope, type, over) {
  const { draw } = scope;
  // An aggregate of outer columns alone would belong to the outer query.
  const own = { ...scope, outer: [], depth: draw.chance(15) ? scope.depth : 0 };
  const template = draw.word(...AGGREGATES[type], ...((!over && ORDERED_AGGREGATES[type]) || []));
  const filter = draw.chance(15) ? ` ${draw.note('FILTER')} (WHERE ${condition(own, 1)})` : '';
  const isDistinct = !over && template.includes('?') && draw.chance(30);
  if (isDistinct) draw.note('DISTINCT aggregate');
  const [before, after] = template.replace('?', isDistinct ? 'DISTINCT ' : '').split('@');
  let argument;
  const call = filled(before.replace('$', '{same}'), (each) => {
    const repeats = template.includes('$');
    if (each === 'same') return argument;
    argument = expression(repeats ? { ...own, depth: 0 } : own, each === 'any' ? anyType(scope) : each, 1);
    if (repeats) argument = `(${argument})::${each === 'varchar' ? 'text' : each}`;
    return argument;
  });
  return `${call}${filter}${over ? ` OVER ${over}` : ''}${after}`;
}
