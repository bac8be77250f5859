/** Random queries of the streams, of the shapes for which watermarks free state. Their first column is a time. */
import { either } from './draw.js';
import { aggregate, expression } from './expressions.js';
import { named, numbered, windowed } from './from.js';
import { list, rows } from './queries.js';
import { DELAY_MINUTES } from './tables.js';
import { topOfGroups, withWindows } from './windows.js';

/** Gives `{ text, emitsOnClose? }`. `types` are those of the columns after the time. */
export function streamQuery(outside, types) {
  const scope = { ...outside, depth: Math.min(outside.depth, 1) };
  const { draw } = scope;
  const all = ['timestamp', ...types];
  return draw.oneOf({
    'groups of a time window': [3, () => ({ text: windowGroups(scope, types) })],
    'EMIT ON WINDOW CLOSE': [2, () => ({ text: windowGroups(scope, types, true), emitsOnClose: true })],
    'interval join': [5, () => ({ text: intervalJoin(scope, types) })],
    'EXISTS in an interval': [1, () => ({ text: intervalExists(scope, types) })],
    'OVER a stream': [
      3,
      () => {
        const source = timed(scope);
        return { text: withWindows(scope, all, source, source.columns[0]) };
      },
    ],
    'top-N of a time window': [1, () => ({ text: topOfGroups(scope, all, windowed(scope)) })],
    'set operation of streams': [
      1,
      () => {
        const side = () => {
          const { text, columns } = timed(scope);
          return `SELECT ${list([columns[0].text, ...types.map((type) => expression({ ...scope, columns }, type, 0))])} FROM ${text}`;
        };
        return { text: `${side()} ${draw.pick(['UNION', 'UNION ALL', 'EXCEPT', 'EXCEPT ALL'])} ${side()}` };
      },
    ],
  });
}

/** A stream, a view of one, or such a query. */
function timed(scope) {
  const { draw, relations, depth } = scope;
  if (depth <= 0 || draw.chance(70))
    return named(scope, draw.pick(relations.filter((each) => each.isStream || each.isTimed)));
  const alias = draw.name('i');
  const inner = { ...scope, depth: 0 };
  const text = draw.chance(50) ? windowGroups(inner, ['int']) : intervalJoin(inner, ['int']);
  return {
    text: `(${text}) ${alias}`,
    columns: numbered(['timestamp', 'int']).map((column) => ({ ...column, text: `${alias}.${column.name}` })),
  };
}

function windowGroups(outside, types, emitsOnClose = false) {
  const { draw } = outside;
  const isWindowed = emitsOnClose || draw.chance(50);
  const source = isWindowed ? windowed(outside) : timed(outside);
  // The rows that a closed window has given can't follow later changes to other tables.
  const { text, scope } = rows({ ...outside, depth: emitsOnClose ? 0 : outside.depth }, source);
  const [start, end] = source.columns.slice(-2).map((column) => column.text);
  const time = source.columns[0].text;
  const times = isWindowed
    ? draw.shuffled([start, end])
    : [draw.pick([time, `date_trunc('hour', ${time})`, `(${time} - INTERVAL '7 minutes')`])];
  const keys = [...times, ...(draw.chance(50) ? [source.columns[1].text] : [])];
  const watermark = `(SELECT max(at) - INTERVAL '${DELAY_MINUTES} minutes' FROM ${source.stream})`;
  const closing = emitsOnClose ? either(' EMIT ON WINDOW CLOSE', ` HAVING ${end} <= ${watermark}`) : '';
  return `SELECT ${list([times[0], ...types.map((type) => aggregate(scope, type))])} ${text} GROUP BY ${keys.join(', ')}${closing}`;
}

function nearInTime(draw, left, right) {
  const [first, second] = draw.shuffled([left, right]).map(({ columns }) => columns[0].text);
  const minutes = () => `INTERVAL '${draw.pick([0, 1, 5, 10, 20])} minutes'`;
  const time = draw.pick([
    `${first} BETWEEN ${second} - ${minutes()} AND ${second} + ${minutes()}`,
    `${first} > ${second} AND ${first} - ${minutes()} < ${second} + INTERVAL '5 minutes'`,
    `${first} - ${second} <= ${minutes()} AND ${first} >= ${second}`,
    `${first} >= ${second} + ${minutes()}`,
    `${first} = ${second}`,
    `date_trunc('hour', ${first}) = date_trunc('hour', ${second})`,
  ]);
  const [a, b] = [left, right].map(({ columns }) => columns.find(({ type }) => type === 'int')?.text ?? '1');
  return { time, key: `${a} % 2 = ${b} % 2` };
}

function intervalJoin(scope, types) {
  const { draw } = scope;
  const [left, right] = [timed(scope), timed(scope)];
  const type = draw.pick(['JOIN', 'JOIN', 'LEFT JOIN', 'RIGHT JOIN', 'FULL JOIN']);
  const { time, key } = nearInTime(draw, left, right);
  const both = { ...scope, depth: 0, columns: [...left.columns, ...right.columns] };
  const items = [draw.pick([left, right]).columns[0].text, ...types.map((each) => expression(both, each, 1))];
  return `SELECT ${list(items)} FROM ${left.text} ${type} ${right.text} ON ${time}${type === 'FULL JOIN' || draw.chance(50) ? ` AND ${key}` : ''}`;
}

function intervalExists(scope, types) {
  const { draw } = scope;
  const [left, right] = [timed(scope), timed(scope)];
  const { time, key } = nearInTime(draw, left, right);
  const items = [
    left.columns[0].text,
    ...types.map((type) => expression({ ...scope, columns: left.columns }, type, 0)),
  ];
  const test = `EXISTS (SELECT FROM ${right.text} WHERE ${time}${draw.chance(50) ? ` AND ${key}` : ''})`;
  return `SELECT ${list(items)} FROM ${left.text} WHERE ${draw.pick([test, `NOT ${test}`, `${test} OR ${left.columns[1].text} IS NULL`])}`;
}
