/** Random items of FROM. Each is `{ text, columns }`. */
import { either } from './draw.js';
import { anyType, condition, expression, link } from './expressions.js';
import { query } from './queries.js';
import { inside } from './subqueries.js';
import { constant } from './values.js';

function aliased(text, alias, columns) {
  return { text, columns: columns.map(({ name, type }) => ({ name, type, text: `${alias}.${name}` })) };
}

export function numbered(types) {
  return types.map((type, i) => ({ name: `c${i}`, type }));
}

export function named({ draw, relations, used }, relation = draw.pick(relations)) {
  const alias = draw.name('r');
  if (relation.isView) used.add(relation);
  if (relation.isView) draw.note('view on a view');
  return aliased(`${relation.name} ${alias}`, alias, relation.columns);
}

/** A query in brackets. `scope` is its own. */
export function derived(scope, types = ['int', ...scope.draw.times(1, 2, () => anyType(scope))]) {
  const alias = scope.draw.name('d');
  return aliased(`(${query(scope, types)}) ${alias}`, alias, numbered(types));
}

export function item(scope) {
  const { draw, depth, cte } = scope;
  return draw.oneOf({
    table: [20, () => named(scope)],
    'use of a CTE': [cte ? 30 : 0, () => named(scope, cte)],
    'subquery in FROM': [depth > 0 ? 9 : 0, () => derived({ ...scope, depth: depth - 1 })],
    'time window': [1, () => windowed(scope)],
    VALUES: [1, () => values(scope)],
  });
}

function values(scope) {
  const { draw } = scope;
  const [alias, types] = [draw.name('l'), ['int', anyType(scope)]];
  const rows = draw.times(1, 4, () => `(${types.map((type) => constant(draw, type, 15)).join(', ')})`);
  return aliased(`(VALUES ${rows.join(', ')}) ${alias} (c0, c1)`, alias, numbered(types));
}

/** TUMBLE or HOP of a stream. */
export function windowed({ draw, relations }) {
  const { name, columns } = draw.pick(relations.filter(({ isStream }) => isStream));
  const [alias, slide, kind] = [draw.name('w'), draw.pick([5, 10, 15]), draw.word('TUMBLE', 'HOP')];
  const count = kind === 'HOP' ? draw.between(2, 3) : 1;
  const [step, size] = [slide, slide * count].map((minutes) => `INTERVAL '${minutes} minutes'`);
  const ours = `${kind}(${name}, at, ${kind === 'HOP' ? `${step}, ` : ''}${size})`;
  const start = `date_bin(${step}, at, TIMESTAMP '1970-01-01') - n * ${step}`;
  const theirs = `(SELECT ${name}.*, ${start} AS window_start, ${start} + ${size} AS window_end FROM ${name}, generate_series(0, ${count - 1}) n)`;
  const added = ['window_start', 'window_end'].map((each) => ({ name: each, type: 'timestamp' }));
  return { ...aliased(`${either(ours, theirs)} ${alias}`, alias, [...columns, ...added]), stream: name };
}

/** One item, or several that are joined. `links` are conditions for WHERE. */
export function from(scope) {
  const { draw } = scope;
  let all = { ...item(scope), links: [] };
  const joins = draw.pick(scope.outer.length > 0 ? [0, 0, 0, 1] : [0, 0, 0, 1, 1, 2]);
  for (let i = 1; i <= joins; i++) all = joined(scope, all, i === joins);
  return all;
}

function joined(scope, left, isLast) {
  const { draw, depth } = scope;
  const add = (words, right, after = '', links = []) => ({
    text: `${left.text}${words} ${right.text}${after}`,
    columns: [...left.columns, ...right.columns],
    links,
  });
  const on = (type) => {
    const right = item(scope);
    const both = { ...scope, columns: [...left.columns, ...right.columns] };
    // PostgreSQL can't run a full join without an equality.
    const first = link(draw, left.columns, right.columns, type === 'FULL JOIN' || undefined);
    const more = draw.chance(35) ? ` AND ${condition(both, 1)}` : '';
    if (more.includes('SELECT')) draw.note(`subquery in ${type}`);
    return add(` ${type}`, right, ` ON ${first}${more}`);
  };
  const lateral = () => derived(inside({ ...scope, columns: left.columns }));
  return draw.oneOf({
    JOIN: [5, on],
    'LEFT JOIN': [5, on],
    'RIGHT JOIN': [3, on],
    'FULL JOIN': [3, on],
    'CROSS JOIN': [1, () => add(' CROSS JOIN', item(scope))],
    'comma join': [
      isLast * 3,
      () => {
        const right = item(scope);
        return add(',', right, '', [link(draw, left.columns, right.columns)]);
      },
    ],
    USING: [isLast && !left.text.includes('JOIN') ? 2 : 0, () => using(scope, left)],
    LATERAL: [depth > 0 ? 3 : 0, () => add(' CROSS JOIN LATERAL', lateral())],
    'LEFT JOIN LATERAL': [
      depth > 0 ? 3 : 0,
      () => {
        const right = lateral();
        return add(
          ' LEFT JOIN LATERAL',
          right,
          ` ON ${draw.chance(60) ? 'true' : link(draw, left.columns, right.columns)}`,
        );
      },
    ],
    'table function': [
      2,
      () => {
        const right = tableFunction({ ...scope, columns: left.columns });
        return draw.chance(60)
          ? add(' CROSS JOIN LATERAL', right)
          : add(' LEFT JOIN LATERAL', right, ' ON true');
      },
    ],
  });
}

function using(scope, left) {
  const { draw } = scope;
  const { name } = left.columns.find(({ type }) => type === 'int');
  const [alias, table] = [draw.name('u'), draw.pick(['t0', 't1', 't2'])];
  const right = aliased(`(SELECT a, b FROM ${table}) ${alias} (${name}, other)`, alias, [
    { name, type: 'int' },
    { name: 'other', type: 'int' },
  ]);
  const text = `${left.text} ${draw.pick(['', 'LEFT ', 'RIGHT ', 'FULL '])}JOIN ${right.text} USING (${name})`;
  // Inside a subquery its bare name might mean another column.
  return {
    text,
    columns: [...left.columns, ...right.columns, { text: name, type: 'int', isComputed: true }],
    links: [],
  };
}

function tableFunction(scope) {
  const { draw } = scope;
  const alias = draw.name('f');
  const number = () => expression(scope, 'int', 1);
  const call = draw.oneOf({
    generate_series: [2, () => `generate_series(1, ${number()} % 4)`],
    unnest: [1, () => `unnest(ARRAY[${number()}, ${number()}])`],
  });
  if (draw.chance(70)) return aliased(`${call} ${alias} (c0)`, alias, numbered(['int']));
  return aliased(
    `${call} ${draw.note('WITH ORDINALITY')} ${alias} (c0, c1)`,
    alias,
    numbered(['int', 'bigint']),
  );
}
