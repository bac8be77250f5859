/** Random queries with OVER. What depends on the order of rows that tie is ordered by all their columns. */
import { aggregate, expression } from './expressions.js';
import { item } from './from.js';
import { direction, list, rows } from './queries.js';

const OFFSETS = {
  int: ['1', '2'],
  smallint: ['1'],
  bigint: ['2'],
  numeric: ['0.5', '1'],
  'double precision': ['0.5'],
  date: ["INTERVAL '1 day'"],
  timestamp: ["INTERVAL '5 minutes'", "INTERVAL '12 minutes'"],
  timestamptz: ["INTERVAL '10 minutes'"],
  interval: ["INTERVAL '5 minutes'"],
};

function frame(draw, unit, offsets = ['0', '1', '1', '2']) {
  const edges = ['UNBOUNDED PRECEDING', 'n PRECEDING', 'CURRENT ROW', 'n FOLLOWING', 'UNBOUNDED FOLLOWING'];
  const first = draw.pick([0, 0, 1, 1, 1, 2, 3]);
  const last = draw.between(Math.max(first, 1), 4);
  const edge = (place) => draw.note(edges[place]).replace(/^n/, draw.pick(offsets));
  const exclude = draw.chance(40)
    ? ` ${draw.word('EXCLUDE CURRENT ROW', 'EXCLUDE GROUP', 'EXCLUDE TIES')}`
    : '';
  return ` ${draw.note(unit)} BETWEEN ${edge(first)} AND ${edge(last)}${exclude}`;
}

/** Two windows over the scope's rows: `tied`, by one column, and `total`, by that and then all others. */
function windowsOf({ draw, columns }, leading) {
  const shuffled = draw.shuffled(columns);
  const partition = draw.chance(70) ? `PARTITION BY ${draw.pick(columns).text} ` : '';
  const first = leading ?? shuffled[0];
  const start = `${partition}ORDER BY ${first.text}${leading ? '' : direction(draw)}`;
  const others = shuffled
    .filter((column) => column !== first)
    .map(({ text }) => `, ${text}${direction(draw)}`);
  return { partition, tied: start, total: start + others.join(''), offsets: OFFSETS[first.type] };
}

function windowCall(scope, type, { partition, tied, total, offsets }) {
  const { draw } = scope;
  const value = () => expression({ ...scope, depth: 0 }, type, 1);
  const isCount = type === 'int' || type === 'bigint';
  const shifted = (name) => `${name}(${value()}${draw.pick(['', ', 2', `, 1, ${value()}`])}) OVER (${total})`;
  const inFrame = (name) =>
    `${name}(${value()}${name === 'nth_value' ? ', 2' : ''}) OVER (${total}${draw.chance(70) ? frame(draw, 'ROWS') : ''})`;
  const ranking = (name) => `(${name}() OVER (${tied}))::${type}`;
  const share = (name) => `floor(${name}() OVER (${tied}) * 64)::${type}`;
  return draw.oneOf({
    row_number: [isCount * 2, () => `(row_number() OVER (${total}))::${type}`],
    rank: [isCount, ranking],
    dense_rank: [isCount, ranking],
    percent_rank: [isCount, share],
    cume_dist: [isCount, share],
    ntile: [isCount, () => `(ntile(${draw.between(2, 3)}) OVER (${total}))::${type}`],
    lag: [2, shifted],
    lead: [2, shifted],
    first_value: [1, inFrame],
    last_value: [1, inFrame],
    nth_value: [1, inFrame],
    'whole partition': [1, () => aggregate(scope, type, `(${partition})`)],
    'default frame': [2, () => aggregate(scope, type, `(${tied})`)],
    'frame of rows': [4, () => aggregate(scope, type, `(${total}${frame(draw, 'ROWS')})`)],
    'frame of groups': [2, () => aggregate(scope, type, `(${tied}${frame(draw, 'GROUPS')})`)],
    'frame of a range': [
      offsets ? 4 : 0,
      () => aggregate(scope, type, `(${tied}${frame(draw, 'RANGE', offsets)})`),
    ],
  });
}

export function withWindows(outside, types, source = item(outside), leading = undefined) {
  const { text, scope } = rows(outside, source);
  const windows = windowsOf(scope, leading);
  const isCall = (i) => i === types.length - 1 || scope.draw.chance(40);
  return `SELECT ${list(types.map((type, i) => (isCall(i) ? windowCall(scope, type, windows) : expression(scope, type, 1))))} ${text}`;
}

export function topOfGroups(outside, types, source = item(outside)) {
  const { draw } = outside;
  const { text, scope } = rows(outside, source);
  const { tied, total } = windowsOf(scope);
  const call = draw.pick([
    `row_number() OVER (${total})`,
    `row_number() OVER (${total})`,
    `rank() OVER (${tied})`,
    `dense_rank() OVER (${tied})`,
  ]);
  const alias = draw.name('n');
  const columns = [...scope.columns, { type: 'bigint' }].map(({ type }, i) => ({
    type,
    text: `${alias}.c${i}`,
  }));
  const cut = draw
    .pick(['n = 1', 'n <= 2', 'n < 3', '2 >= n', 'n = 2', 'n BETWEEN 2 AND 3'])
    .replace('n', columns.at(-1).text);
  const items = list(types.map((type) => expression({ ...scope, columns }, type, 1)));
  return `SELECT ${items} FROM (SELECT ${list([...scope.columns.map((column) => column.text), call])} ${text}) ${alias} WHERE ${cut}`;
}
