/** Puts the results of both databases in one form, in which values that SQL calls equal are the same. */
const TYPE_NAMES = {
  16: 'boolean',
  20: 'bigint',
  21: 'smallint',
  23: 'integer',
  25: 'character varying',
  700: 'real',
  701: 'double precision',
  1043: 'character varying',
  1082: 'date',
  1114: 'timestamp without time zone',
  1184: 'timestamp with time zone',
  1186: 'interval',
  1700: 'numeric',
  3802: 'jsonb',
};

/** For PGlite, so that it gives PostgreSQL's own text. */
export const AS_TEXT = {
  rowMode: 'array',
  parsers: Object.fromEntries(Object.keys(TYPE_NAMES).map((oid) => [oid, (text) => text])),
};

/** The JavaScript value that millrace gives for that text. */
function parsed(type, text) {
  if (type === 'boolean') return text === 't';
  if (type === 'jsonb') return JSON.parse(text);
  if (type === 'date') return new Date(text);
  return type.startsWith('timestamp') ? new Date(`${text.replace(' ', 'T').replace('+00', '')}Z`) : text;
}

function secondsOf(interval) {
  const days = Number(/(-?\d+) day/.exec(interval)?.[1] ?? 0);
  const [, sign, hours, minutes, seconds] = /(-?)(\d+):(\d+):([\d.]+)/.exec(interval) ?? ['', '', 0, 0, 0];
  return days * 86_400 + (sign ? -1 : 1) * (hours * 3600 + minutes * 60 + Number(seconds));
}

function shown(type, value) {
  if (value === null) return 'NULL';
  if (type === 'numeric') return value.includes('.') ? value.replace(/\.?0*$/, '') : value;
  if (type === 'real' || type === 'double precision') return String(Number(Number(value).toPrecision(12)));
  if (type === 'interval') return `${secondsOf(value)}s`;
  return /int|boolean/.test(type) ? String(value) : JSON.stringify(value);
}

function lines(types, rows) {
  return [
    types.join(' | '),
    ...rows.map((row) => row.map((value, i) => shown(types[i], value)).join(' | ')).sort(),
  ];
}

/** The types, and then a line for each row. */
export function ourLines({ columns, rows }) {
  return lines(
    columns.map(({ type }) => type),
    rows.map(Object.values),
  );
}

export function theirLines({ fields, rows }) {
  const types = fields.map(({ dataTypeID }) => TYPE_NAMES[dataTypeID]);
  return lines(
    types,
    rows.map((row) => row.map((text, i) => (text === null ? null : parsed(types[i], text)))),
  );
}
