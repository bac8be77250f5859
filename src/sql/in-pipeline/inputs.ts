/** The streams and tables that a query in a pipeline reads, as relations. */
import { MillraceError, messageOf, show } from '../../core/errors.js';
import { aName, anObject, check, checkOptions, oneOf, rule } from '../../core/options.js';
import { NODE, type NodeRef } from '../../flow/graph-builder.js';
import { Returnable } from '../../flow/ports.js';
import { bindType } from '../binder/bind-type.js';
import { coerce } from '../expressions/coerce.js';
import { compile } from '../expressions/compile.js';
import { refTo } from '../expressions/expression.js';
import type { RelationColumn, Source } from '../plan/catalog.js';
import { parseTypeName } from '../syntax/parse.js';
import { fromJs, jsonbOfJs } from '../values/js.js';
import type { Row, Type, Value } from '../values/types.js';

/**
 * What a name in FROM stands for.
 *
 * @example
 * { from: trades, columns: { symbol: 'text', price: 'numeric(10, 2)', at: 'timestamp' }, watermark: 'at' }
 */
export interface SqlInput {
  /** A stream, whose records are only ever added, or a table. */
  readonly from: Returnable<'input' | 'output' | 'view', unknown, unknown>;
  /** For each field that the query may name, its SQL type. A field that is missing is NULL. */
  readonly columns: Readonly<Record<string, string>>;
  /**
   * For a stream with `eventTime`: the column that holds that time, as a timestamp or as a bigint of
   * milliseconds. The stream's watermark then frees state and closes windows, and records below it are late.
   */
  readonly watermark?: string;
}

export interface Input {
  readonly node: NodeRef;
  readonly relation: Source;
  /** Where a row has its time, and how many of that column's units make a millisecond. */
  readonly clock: { readonly position: number; readonly unitsPerMs: number } | undefined;
  toRow(record: unknown): Row;
}

const UNITS_PER_MS: Partial<Record<Type, number>> = { timestamp: 1000, timestamptz: 1000, int8: 1, int4: 1 };

const aStreamOrTable = rule(
  'a stream or a table',
  (value) => value instanceof Returnable && value[NODE].port !== 'live',
);

/** `where` names the input in errors. */
export function toInput(where: string, name: string, id: number, given: SqlInput): Input {
  check(
    where,
    'it',
    given,
    rule('{ from, columns }', (value) => anObject.accepts(value) && !(value instanceof Returnable)),
  );
  checkOptions(where, given, { from: aStreamOrTable, columns: anObject, watermark: aName });
  check(where, 'from', given.from, aStreamOrTable);
  check(where, 'columns', given.columns, anObject);
  const node = given.from[NODE];
  const columns = Object.entries(given.columns).map(([field, type]) => columnOf(where, field, type));
  const clock = given.watermark === undefined ? undefined : clockOf(where, given.watermark, columns, node);
  const relation: Source = {
    kind: 'source',
    id,
    name,
    text: '',
    columns,
    reads: [],
    isAppendOnly: node.port !== 'view',
    key: undefined,
    bounds: columns.map((_, place) =>
      place === clock?.position ? { kind: 'clock', clock: String(id) } : undefined,
    ),
    watermark: undefined,
    options: {},
  };
  return { node, relation, clock, toRow: rowReader(columns) };
}

function columnOf(where: string, name: string, typeName: string): RelationColumn {
  check(where, `columns.${name}`, typeName, rule("a SQL type such as 'integer'", aName.accepts));
  try {
    return { name, ...bindType(parseTypeName(typeName)) };
  } catch (cause) {
    throw new MillraceError('INVALID_OPTION', `${where}: columns.${name}: ${messageOf(cause)}`, { cause });
  }
}

function clockOf(
  where: string,
  name: string,
  columns: readonly RelationColumn[],
  node: NodeRef,
): Input['clock'] {
  const names = columns.map((column) => column.name);
  check(where, 'watermark', name, oneOf(...names));
  const position = names.indexOf(name);
  const unitsPerMs = UNITS_PER_MS[columns[position].type];
  if (unitsPerMs === undefined) {
    const problem = `watermark must name a timestamp, or a bigint of milliseconds, and "${name}" is neither`;
    throw new MillraceError('INVALID_OPTION', `${where}: ${problem}`);
  }
  if (node.port === 'view' || !node.graph.hasEventTime(node.id))
    throw new MillraceError('INVALID_PLAN', `${where}: watermark needs a stream with eventTime`);
  return { position, unitsPerMs };
}

function rowReader(columns: readonly RelationColumn[]): (record: unknown) => Row {
  const readers = columns.map(valueReader);
  return (record) => {
    if (typeof record !== 'object' || record === null)
      throw new MillraceError('BAD_RECORD', `a row must be an object, got ${show(record)}`);
    const row = new Array<Value>(columns.length);
    let i = 0;
    try {
      for (; i < row.length; i++) row[i] = readers[i]((record as Record<string, unknown>)[columns[i].name]);
    } catch (cause) {
      throw new MillraceError('BAD_RECORD', `column "${columns[i].name}": ${messageOf(cause)}`, { cause });
    }
    return row;
  };
}

function valueReader({ name, type, modifier }: RelationColumn): (given: unknown) => Value {
  const read = fromJs(type);
  // A field holds parsed JSON, as the rows of a result do, so a string there is no JSON text.
  if (type === 'jsonb') return (given) => read(typeof given === 'string' ? jsonbOfJs(given) : given);
  if (!modifier) return read;
  const column = { id: 0, name, type };
  const fit = compile(coerce(refTo(column), type, 'assignment', modifier), [column], {
    functions: new Map(),
  });
  return (given) => fit([read(given)]);
}
