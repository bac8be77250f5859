/** The functions that tell of the database and the session. */
import { SqlError } from '../errors.js';
import { quoteIdentifier } from '../expressions/functions/printing.js';
import { toArray } from '../values/array.js';
import { displayName } from '../values/type-names.js';
import type { Type, Value } from '../values/types.js';
import { REGCLASS, requireOid } from './names.js';
import { DATABASE, definitionOf, type Index, type Objects, OWNER, type Routine } from './objects.js';
import { UTF8_ENCODING } from './other-relations.js';
import { formatType } from './type-text.js';

/** `'oid'` is an int8, for which a cast such as `'t'::regclass` gives its number. */
export type Argument = Type | 'oid';

export interface CatalogFunction {
  readonly signatures: readonly (readonly Argument[])[];
  readonly returns: Type;
  /** The first argument is never NULL: then the result is. */
  run(objects: Objects, ...args: never[]): Value | undefined;
}

function fn(returns: Type, run: CatalogFunction['run'], ...signatures: Argument[][]): CatalogFunction {
  return { returns, run, signatures: signatures.length > 0 ? signatures : [[]] };
}

const unknown = (): null => null;
const user = fn('varchar', (objects) => objects.user);
const database = fn('varchar', () => DATABASE.name);

function ofRoutine(describe: (routine: Routine) => string | undefined): CatalogFunction {
  const run = ({ routines }: Objects, oid: number): string | undefined => {
    const found = routines.get(oid);
    return found && describe(found);
  };
  return fn('varchar', run, ['oid']);
}

const argumentsOf = ofRoutine(({ args }) =>
  args.map(({ name, type }) => (name ? `${quoteIdentifier(name)} ` : '') + displayName(type)).join(', '),
);

const keyColumns = ({ columns }: Index): string[] => columns.map(({ name }) => quoteIdentifier(name));

function indexDefinition({ indexes }: Objects, oid: number, column = 0): string | undefined {
  const index = indexes.get(oid);
  if (!index) return undefined;
  if (column !== 0) return keyColumns(index)[column - 1] ?? '';
  // psql shows what follows USING, and knows no method but PostgreSQL's.
  const table = quoteIdentifier(index.table.name);
  return `CREATE UNIQUE INDEX ${quoteIdentifier(index.name)} ON ${table} USING btree (${keyColumns(index).join(', ')})`;
}

function constraintDefinition({ indexes }: Objects, oid: number): string | undefined {
  const index = indexes.get(oid);
  return index && `PRIMARY KEY (${keyColumns(index).join(', ')})`;
}

function viewDefinition(objects: Objects, view: number | string): string | null | undefined {
  const found = objects.classes.get(typeof view === 'string' ? requireOid(REGCLASS, objects, view) : view);
  return found && definitionOf(found);
}

function isVisible(objects: Objects, oid: number): boolean | undefined {
  const found = objects.classes.get(oid);
  return found && objects.isVisible(found);
}

function setting({ settings }: Objects, name: string, mayBeMissing = false): string | undefined {
  const value = settings.get(name.toLowerCase());
  if (value === undefined && !mayBeMissing)
    throw new SqlError('undefined_object', `there is no setting "${name}"`);
  return value;
}

function prettySize(_: Objects, bytes: number | bigint): string {
  const units = ['bytes', 'kB', 'MB', 'GB', 'TB', 'PB'];
  const inUnit = (power: number): number => Math.round(Math.abs(Number(bytes)) / 1024 ** power);
  const power = units.findIndex((unit, i) => inUnit(i) < 10_240 || unit === 'PB');
  return `${bytes < 0 ? '-' : ''}${inUnit(power)} ${units[power]}`;
}

export const CATALOG_FUNCTIONS = new Map<string, CatalogFunction>(
  Object.entries({
    current_user: user,
    current_role: user,
    session_user: user,
    user,
    current_database: database,
    current_catalog: database,
    current_schema: fn('varchar', () => 'public'),
    current_schemas: fn(
      'varchar[]',
      (_, all: boolean) => toArray(all ? ['pg_catalog', 'public'] : ['public']),
      ['boolean'],
    ),
    current_setting: fn('varchar', setting, ['varchar'], ['varchar', 'boolean']),

    format_type: fn('varchar', (_, oid: number, packed: number | null) => formatType(oid, packed ?? -1), [
      'oid',
      'int4',
    ]),
    pg_encoding_to_char: fn('varchar', (_, code: number) => (code === UTF8_ENCODING ? 'UTF8' : ''), ['int4']),
    pg_get_userbyid: fn(
      'varchar',
      (objects, oid: number) => (oid === OWNER ? objects.user : `unknown (OID=${oid})`),
      ['oid'],
    ),
    // The catalogs hold an expression as its text.
    pg_get_expr: fn('varchar', (_, text: string) => text, ['varchar', 'oid'], ['varchar', 'oid', 'boolean']),
    pg_get_indexdef: fn('varchar', indexDefinition, ['oid'], ['oid', 'int4', 'boolean']),
    pg_get_constraintdef: fn('varchar', constraintDefinition, ['oid'], ['oid', 'boolean']),
    pg_get_viewdef: fn(
      'varchar',
      viewDefinition,
      ['oid'],
      ['oid', 'boolean'],
      ['varchar'],
      ['varchar', 'boolean'],
    ),
    pg_get_function_arguments: argumentsOf,
    pg_get_function_identity_arguments: argumentsOf,
    pg_get_function_result: ofRoutine(({ returns }) => displayName(returns)),
    pg_get_functiondef: ofRoutine(({ sql }) => sql?.text),
    pg_size_pretty: fn('varchar', prettySize, ['int8']),
    to_regclass: fn(
      'varchar',
      (objects, name: string) => {
        const oid = REGCLASS.oidOf(objects, name);
        return oid && REGCLASS.nameOf(objects, oid);
      },
      ['varchar'],
    ),

    pg_table_is_visible: fn('boolean', isVisible, ['oid']),
    pg_function_is_visible: fn('boolean', ({ routines }, oid: number) => routines.has(oid) || null, ['oid']),
    pg_type_is_visible: fn('boolean', (_, oid: number) => formatType(oid) !== '???' || null, ['oid']),
    pg_relation_is_publishable: fn('boolean', () => false, ['oid']),
    // A client may name any database, and may do all.
    has_database_privilege: fn('boolean', () => true, ['varchar', 'varchar'], ['oid', 'varchar']),

    // Nothing here has a comment, statistics, a parsed body or a size on disk of its own.
    obj_description: fn('varchar', unknown, ['oid'], ['oid', 'varchar']),
    shobj_description: fn('varchar', unknown, ['oid', 'varchar']),
    col_description: fn('varchar', unknown, ['oid', 'int4']),
    pg_get_statisticsobjdef_columns: fn('varchar', unknown, ['oid']),
    pg_get_function_sqlbody: fn('varchar', unknown, ['oid']),
    pg_table_size: fn('int8', unknown, ['oid']),
    pg_database_size: fn('int8', unknown, ['varchar'], ['oid']),
  }),
);
