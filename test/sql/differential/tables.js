/** Random tables, and random changes to them. */
import { either } from './draw.js';
import { condition, expression } from './expressions.js';
import { constant, TYPES, timeAt } from './values.js';

export const DELAY_MINUTES = 10;

/** All tables of one database have the same few types, so that their columns can be compared. */
export function drawTypes(draw) {
  return draw.shuffled(TYPES.filter((type) => type !== 'int')).slice(0, 3);
}

export function drawTables(draw, types) {
  const columnsOf = (more) => ['int', 'int', ...more].map((type, i) => ({ name: 'abcde'[i], type }));
  const plain = ['t0', 't1', 't2'].map((name, i) => {
    const hasKey = i === 0 || draw.chance(30);
    const columns = [...(hasKey ? [{ name: 'id', type: 'int' }] : []), ...columnsOf(types)];
    return { name, columns, hasKey, nextId: 0 };
  });
  // Their watermarks make views drop state, which must not change what the views hold.
  const streams = ['s0', 's1'].map((name) => {
    const columns = [{ name: 'at', type: 'timestamp' }, ...columnsOf(types.slice(0, 1))];
    return { name, columns, isStream: true, minutes: 0 };
  });
  return [...plain, ...streams];
}

export function createTable({ name, columns, hasKey, isStream }) {
  const list = columns.map((column) => `${column.name} ${column.type}`).join(', ');
  const watermark = `, WATERMARK FOR at AS at - INTERVAL '${DELAY_MINUTES} minutes') APPEND ONLY`;
  return `CREATE TABLE ${name} (${list}${hasKey ? ', PRIMARY KEY (id)' : ''}${isStream ? either(watermark, ')') : ')'}`;
}

export function insert(draw, table, least, most) {
  const textOf = ({ name, type }) => {
    if (name === 'id') return table.nextId++;
    if (name !== 'at') return constant(draw, type, 14);
    // Out of order, and as far back as the watermark, but never late.
    const minutes = table.minutes + draw.pick([-DELAY_MINUTES, -5, -1, 0, 1, 4, 5, 5, 10, 15]);
    table.minutes = Math.max(table.minutes, minutes);
    return timeAt(minutes);
  };
  const rows = draw.times(least, most, () => `(${table.columns.map(textOf).join(', ')})`);
  if (!table.hasKey && !table.isStream && draw.chance(30)) rows.push(rows[0]);
  return `INSERT INTO ${table.name} VALUES ${rows.join(', ')}`;
}

export function change(draw, tables, types) {
  const table = draw.pick([...tables, ...tables.filter(({ isStream }) => !isStream)]);
  if (table.isStream) return insert(draw, table, 1, 4);
  const columns = table.columns.map(({ name, type }) => ({ text: `${table.name}.${name}`, type }));
  const scope = {
    draw,
    types,
    relations: tables,
    columns,
    outer: [],
    used: new Set(),
    depth: draw.chance(15) ? 1 : 0,
  };
  const some = () => `${draw.pick(['a', 'b'])} ${draw.pick(['= 1', '= 2', '= 3', 'IS NULL', '< 1'])}`;
  const assignment = ({ name, type }) =>
    `${name} = ${draw.chance(60) ? constant(draw, type, 15) : expression(scope, type, 1)}`;
  const settable = table.columns.filter(({ name }) => name !== 'id');
  return draw.oneOf({
    INSERT: [8, () => insert(draw, table, 1, 3)],
    UPDATE: [
      8,
      () => {
        const assignments = draw.shuffled(settable).slice(0, draw.between(1, 3)).map(assignment);
        return `UPDATE ${table.name} SET ${assignments.join(', ')} WHERE ${draw.chance(60) ? some() : condition(scope)}`;
      },
    ],
    DELETE: [
      6,
      () => `DELETE FROM ${table.name} WHERE ${some()}${draw.chance(25) ? ` AND ${condition(scope)}` : ''}`,
    ],
    'DELETE of all rows': [1, () => `DELETE FROM ${table.name}`],
  });
}
