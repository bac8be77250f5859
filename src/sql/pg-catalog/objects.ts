/** A database as PostgreSQL's catalogs see it: things with OIDs, in schemas. */
import type { UserFunctions } from '../expressions/environment.js';
import type { Catalog, Relation, RelationColumn } from '../plan/catalog.js';
import { parseStatements } from '../syntax/parse.js';
import type { Type } from '../values/types.js';

export const DATABASE = { oid: 5, name: 'millrace' } as const;
export const SCHEMAS = { pg_catalog: 11, public: 2200, information_schema: 13_000 } as const;
/** There is one role. It has the name that the session gave, and owns everything. */
export const OWNER = 10;
export const ACCESS_METHODS = { heap: 2, btree: 403 } as const;
export const LANGUAGES = { sql: 14, javascript: 15 } as const;

const FIRST_SYSTEM_OID = 12_000;
const FIRST_MODULE_OID = 14_000;
const FIRST_USER_OID = 16_384;

export type Schema = keyof typeof SCHEMAS;

/** What has a row in pg_class. */
export interface Class {
  readonly oid: number;
  readonly schema: Schema;
  readonly name: string;
  /** A table, a view, a materialized view, a foreign table or an index. */
  readonly kind: 'r' | 'v' | 'm' | 'f' | 'i';
  readonly columns: readonly RelationColumn[];
  /** Absent for an index and for a system relation. */
  readonly relation?: Relation;
}

/** A primary key. Its index and its constraint share an OID and a name. */
export interface Index extends Class {
  readonly table: Class;
  readonly places: readonly number[];
}

export interface Routine {
  readonly oid: number;
  readonly name: string;
  readonly isAggregate: boolean;
  readonly args: readonly { readonly name?: string | undefined; readonly type: Type }[];
  readonly returns: Type;
  /** Absent for one from the module of functions. */
  readonly sql?: { readonly text: string; readonly body: string };
}

export interface Viewpoint {
  readonly catalog: Catalog;
  readonly functions: UserFunctions;
  readonly user: string;
  readonly settings: ReadonlyMap<string, string>;
}

/** Sources and sinks keep their rows elsewhere, as foreign tables do. */
const KINDS = { table: 'r', view: 'v', 'materialized view': 'm', source: 'f', sink: 'f' } as const;

/** Each id has two, so that a table's key has the next. */
const oidOfId = (id: number): number => FIRST_USER_OID + 2 * id;

export class Objects {
  readonly user: string;
  readonly settings: ReadonlyMap<string, string>;
  readonly classes: ReadonlyMap<number, Class>;
  readonly indexes: ReadonlyMap<number, Index>;
  readonly routines: ReadonlyMap<number, Routine>;
  private readonly publicNames: ReadonlySet<string>;

  constructor(
    { catalog, functions, user, settings }: Viewpoint,
    system: readonly Pick<Class, 'schema' | 'name' | 'columns'>[],
  ) {
    this.user = user;
    this.settings = settings;
    const own = catalog.relations.map((relation): Class => {
      const { id, name, kind, columns } = relation;
      return { oid: oidOfId(id), schema: 'public', name, kind: KINDS[kind], columns, relation };
    });
    this.publicNames = new Set(own.map(({ name }) => name));
    this.indexes = byOid(own.flatMap(indexesOf));
    this.classes = byOid([
      ...system.map((each, i): Class => ({ ...each, oid: FIRST_SYSTEM_OID + i, kind: 'v' })),
      ...own,
      ...this.indexes.values(),
    ]);
    this.routines = byOid<Routine>([
      ...Array.from(functions, ([name, { kind, args, returns }], i) => ({
        oid: FIRST_MODULE_OID + i,
        name,
        isAggregate: kind === 'aggregate',
        args: args.map((type) => ({ type })),
        returns,
      })),
      ...catalog.functions.map((sql) => ({ ...sql, oid: oidOfId(sql.id), isAggregate: false, sql })),
    ]);
  }

  ofKind(...kinds: Class['kind'][]): Class[] {
    return [...this.classes.values()].filter(({ kind }) => kinds.includes(kind));
  }

  keyOf({ oid, kind }: Class): Index | undefined {
    return kind === 'r' ? this.indexes.get(oid + 1) : undefined;
  }

  /** Whether its name alone finds it. */
  isVisible({ schema, name }: Class): boolean {
    return schema === 'public' || (schema === 'pg_catalog' && !this.publicNames.has(name));
  }
}

function byOid<T extends { readonly oid: number }>(all: readonly T[]): Map<number, T> {
  return new Map(all.map((each) => [each.oid, each]));
}

function indexesOf(table: Class): Index[] {
  const places = table.relation?.kind === 'table' ? table.relation.key : undefined;
  if (!places) return [];
  const columns = places.map((place) => {
    const { name, type, modifier } = table.columns[place];
    return { name, type, ...(modifier && { modifier }) };
  });
  return [
    { oid: table.oid + 1, schema: 'public', name: `${table.name}_pkey`, kind: 'i', columns, table, places },
  ];
}

/** The query of a view, as it was written. */
export function definitionOf({ relation }: Class): string | null {
  if (relation?.kind === 'view') return ` ${relation.query};`;
  if (relation?.kind !== 'materialized view') return null;
  const [statement] = parseStatements(relation.text);
  return 'querySpan' in statement
    ? ` ${relation.text.slice(statement.querySpan.at, statement.querySpan.end)};`
    : null;
}

export function isNotNull(objects: Objects, of: Class, place: number): boolean {
  return of.columns[place].notNull === true || objects.keyOf(of)?.places.includes(place) === true;
}
