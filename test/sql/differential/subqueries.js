/** Random subqueries in expressions. A scalar one never has two rows. */
import { aggregate, anyType, COMPARISONS, condition, expression } from './expressions.js';
import { query, rows } from './queries.js';

/** The scope of a query inside one whose scope this is. */
export function inside(scope) {
  const visible = scope.columns.filter(({ isComputed }) => !isComputed);
  return {
    ...scope,
    columns: [],
    outer: [...scope.outer, ...visible],
    nearest: visible,
    depth: scope.depth - 1,
  };
}

export function subqueryValue(scope, type) {
  const { draw } = scope;
  const inner = inside(scope);
  if (scope.outer.length > 0) draw.note('nested subquery');
  return draw.oneOf({
    'subquery of an aggregate': [
      5,
      () => {
        const { text, scope: own } = rows(inner);
        const having = draw.chance(10) ? ' HAVING count(*) > 1' : '';
        return `(SELECT ${aggregate(own, type)} ${text}${having})`;
      },
    ],
    'subquery with LIMIT': [
      3,
      () =>
        `(SELECT * FROM (${query(inner, [type])}) ${draw.name('q')} ORDER BY 1${draw.pick(['', ' DESC'])} LIMIT 1)`,
    ],
    'subquery by key': [
      2,
      () => byKey(inner, type, expression({ ...scope, columns: inner.nearest, depth: 0 }, 'int', 1)),
    ],
    'subquery with no FROM': [
      1,
      () => `(SELECT ${expression({ ...inner, columns: inner.nearest }, type, 1)})`,
    ],
  });
}

function byKey(scope, type, key) {
  const alias = scope.draw.name('k');
  const columns = scope.relations[0].columns.map((column) => ({
    ...column,
    text: `${alias}.${column.name}`,
  }));
  const own = { ...scope, columns };
  const more = scope.draw.chance(30) ? ` AND ${condition(own, 1)}` : '';
  return `(SELECT ${expression(own, type, 1)} FROM t0 ${alias} WHERE ${alias}.id = ${key}${more})`;
}

export function subqueryCondition(scope) {
  const { draw } = scope;
  const inner = inside(scope);
  const type = anyType(scope);
  const value = (each = type) => expression(scope, each, 1);
  if (scope.outer.length > 0) draw.note('nested subquery');
  return draw.oneOf({
    EXISTS: [3, () => `EXISTS (${query(inner, [type])})`],
    'NOT EXISTS': [2, () => `(NOT EXISTS (${query(inner, [type])}))`],
    IN: [3, () => `(${value()} IN (${query(inner, [type])}))`],
    'NOT IN': [2, () => `(${value()} NOT IN (${query(inner, [type])}))`],
    'row IN': [
      1,
      () => `((${value()}, ${value('int')}) ${draw.pick(['IN', 'NOT IN'])} (${query(inner, [type, 'int'])}))`,
    ],
    quantified: [
      2,
      () => `(${value()} ${draw.pick(COMPARISONS)} ${draw.word('ANY', 'ALL')} (${query(inner, [type])}))`,
    ],
    'comparison with a subquery': [
      3,
      () => `(${value()} ${draw.pick(COMPARISONS)} ${subqueryValue(scope, type)})`,
    ],
  });
}
