/** Random queries whose results do not depend on the order of rows. Their columns are c0, c1, … of the given types. */
import { aggregate, anyType, condition, expression, link } from './expressions.js';
import { from, named, numbered } from './from.js';
import { topOfGroups, withWindows } from './windows.js';

export function query(scope, types) {
  const { draw, depth } = scope;
  const nests = depth > 0;
  return draw.oneOf({
    SELECT: [12, () => plain(scope, types)],
    DISTINCT: [2, () => plain(scope, types, 'DISTINCT ')],
    'DISTINCT ON': [2, () => distinctOn(scope, types)],
    'GROUP BY': [6, () => grouped(scope, types)],
    'aggregate of all rows': [2, () => total(scope, types)],
    'ORDER BY': [3, () => limited(scope, types)],
    OVER: [5, () => withWindows(scope, types)],
    'top-N': [2, () => topOfGroups(scope, types)],
    'set operation': [nests ? 5 : 1, () => setOperation(scope, types)],
    WITH: [nests * 2, () => withCte(scope, types)],
    // A recursion that is correlated with the step of another is refused.
    'WITH RECURSIVE': [scope.isInStep ? 0 : 1 + nests, () => recursive(scope, types)],
  });
}

export function list(texts) {
  return texts.map((text, i) => `${text} AS c${i}`).join(', ');
}

export function direction(draw) {
  return draw.pick(['', '', ' DESC', ' NULLS FIRST', ' DESC NULLS LAST']);
}

/** FROM and WHERE, and the scope of their rows. */
export function rows(outside, source = from(outside)) {
  const { draw, outer, nearest } = outside;
  const scope = { ...outside, columns: source.columns };
  const conditions = [...(source.links ?? [])];
  if (outer.length > 0 && draw.chance(70)) {
    draw.note('correlation');
    conditions.push(link(draw, source.columns, nearest.length > 0 && draw.chance(75) ? nearest : outer));
  }
  if (draw.chance(conditions.length > 0 ? 25 : 50)) conditions.push(condition(scope));
  const where = conditions.length > 0 ? ` WHERE ${draw.shuffled(conditions).join(' AND ')}` : '';
  if (where.includes('SELECT')) draw.note('subquery in WHERE');
  return { text: `FROM ${source.text}${where}`, scope };
}

function plain(outside, types, words = '') {
  const { text, scope } = rows(outside);
  const items = list(types.map((type) => expression(scope, type)));
  if (items.includes('SELECT')) scope.draw.note('subquery in SELECT');
  return `SELECT ${words}${items} ${text}`;
}

function total(outside, types) {
  const { text, scope } = rows(outside);
  return `SELECT ${list(types.map((type) => aggregate(scope, type)))} ${text}`;
}

function grouped(outside, types) {
  const { draw } = outside;
  const { text, scope } = rows(outside);
  let keys = draw.shuffled(scope.columns).slice(0, draw.between(1, 3));
  const all = keys.map((key) => key.text).join(', ');
  const extra = [];
  const ofSets = (clause) => {
    extra.push({ text: `grouping(${all})`, type: 'int', isComputed: true });
    return clause;
  };
  const subset = () =>
    `(${keys
      .filter(() => draw.chance(50))
      .map((key) => key.text)
      .join(', ')})`;
  const clause = draw.oneOf({
    'GROUP BY columns': [8, () => all],
    'GROUP BY an expression': [
      2,
      () => {
        const { text: number } = scope.columns.find(({ type }) => type === 'int');
        keys = [{ text: `(${number} % 2)`, type: 'int', isComputed: true }];
        return keys[0].text;
      },
    ],
    ROLLUP: [1, () => ofSets(`ROLLUP (${all})`)],
    CUBE: [1, () => ofSets(`CUBE (${all})`)],
    'GROUPING SETS': [1, () => ofSets(`GROUPING SETS ((${all}), ${draw.times(1, 2, subset).join(', ')})`)],
  });
  const aggregates = [...types, 'int'].map((type) => ({
    text: aggregate(scope, type),
    type,
    isComputed: true,
  }));
  const groups = { ...scope, columns: [...keys, ...extra, ...aggregates] };
  const having = draw.chance(25) ? ` ${draw.note('HAVING')} ${condition(groups, 1)}` : '';
  if (having.includes('SELECT')) draw.note('subquery in HAVING');
  return `SELECT ${list(types.map((type) => expression(groups, type, 1)))} ${text} GROUP BY ${clause}${having}`;
}

/** The places of all columns, as sort keys in any order. */
function byAll(draw, types) {
  return draw.shuffled(types.map((_, i) => `${i + 1}${direction(draw)}`));
}

function distinctOn(scope, types) {
  const order = byAll(scope.draw, types);
  return `${plain(scope, types, `DISTINCT ON (${Number.parseInt(order[0], 10)}) `)} ORDER BY ${order.join(', ')}`;
}

function limited(scope, types) {
  const { draw, depth } = scope;
  const body = draw.oneOf({
    'ordered rows': [4, () => plain(scope, types)],
    'ordered groups': [1, () => grouped(scope, types)],
    'ordered set operation': [depth > 0, () => setOperation(scope, types)],
  });
  const order = byAll(draw, types);
  const offset = () => ` ${draw.note('OFFSET')} ${draw.between(1, 2)}`;
  const rest = draw.oneOf({
    LIMIT: [5, () => `${order.join(', ')} LIMIT ${draw.between(1, 4)}${draw.chance(30) ? offset() : ''}`],
    'OFFSET alone': [1, () => `${order.join(', ')}${offset()}`],
    'WITH TIES': [
      2,
      () =>
        `${draw.chance(20) ? order.join(', ') + offset() : order[0]} FETCH FIRST ${draw.between(1, 3)} ROWS WITH TIES`,
    ],
  });
  return `${body} ORDER BY ${rest}`;
}

function setOperation(scope, types) {
  const side = () => `(${query({ ...scope, depth: scope.depth - 1 }, types)})`;
  const operation = scope.draw.word(
    'UNION',
    'UNION ALL',
    'UNION ALL',
    'INTERSECT',
    'INTERSECT ALL',
    'EXCEPT',
    'EXCEPT ALL',
  );
  const first = side();
  // Two queries that are drawn apart seldom have a row in common.
  const second = operation.startsWith('INTERSECT')
    ? `(${side()} UNION ALL (SELECT * FROM ${first} again WHERE c0 IS NOT NULL))`
    : side();
  return `${first} ${operation} ${second}`;
}

function withCte(scope, types) {
  const { draw } = scope;
  const inner = { ...scope, depth: scope.depth - 1 };
  const own = ['int', ...draw.times(1, 2, () => anyType(scope))];
  const cte = { name: draw.name('cte'), columns: numbered(own) };
  return `WITH ${cte.name} AS (${query(inner, own)}) SELECT * FROM (${query({ ...inner, cte }, types)}) ${draw.name('q')}`;
}

/** Paths in a graph with cycles, which ends because rows repeat or because their length is bounded. */
function recursive(outside, types) {
  const { draw } = outside;
  const scope = { ...outside, depth: 0 };
  const cte = { name: draw.name('paths'), columns: numbered(['int', 'int']) };
  const [known, edges] = [named(scope, cte), named(scope)];
  const [start, end] = known.columns;
  const numbers = draw.shuffled(edges.columns.filter(({ type }) => type === 'int'));
  const both = { ...outside, isInStep: true, columns: [...known.columns, ...edges.columns] };
  const more = draw.chance(35) ? ` AND ${condition({ ...both, depth: outside.depth - 1 }, 1)}` : '';
  const joined = `FROM ${known.text} ${draw.pick(['JOIN', 'JOIN', 'LEFT JOIN'])} ${edges.text} ON ${end.text} = ${numbers[0].text}${more}`;
  const next = numbers.at(-1).text;
  const step = draw.oneOf({
    'recursion with cycles': [3, () => `UNION SELECT ${start.text}, ${next} ${joined}`],
    'recursion with UNION ALL': [
      1,
      () => `UNION ALL SELECT ${start.text} + 1, ${next} ${joined} WHERE ${start.text} BETWEEN 1 AND 2`,
    ],
    'recursion with no join': [
      1,
      () => `UNION SELECT ${end.text}, (${start.text} + 1) % 3 FROM ${known.text}`,
    ],
  });
  const source = named(scope);
  const base = rows(scope, source);
  const first = list([0, 1].map(() => expression(base.scope, 'int', 0)));
  const last = rows(scope, named(scope, cte));
  const items = list(types.map((type) => expression(last.scope, type, 1)));
  return `WITH RECURSIVE ${cte.name} AS (SELECT ${first} ${base.text} ${step}) SELECT ${items} ${last.text}`;
}
