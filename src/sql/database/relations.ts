/** Finds what a statement names in the catalog. */
import { SqlError } from '../errors.js';
import type { Catalog, Relation, RelationColumn, Table } from '../plan/catalog.js';
import type { Name } from '../syntax/expression-tree.js';
import type { RelationName } from '../syntax/query-tree.js';
import { suggestion } from '../syntax/suggest.js';

/** Its name within the one schema that there is. */
export function bareName({ schema, name }: RelationName): string {
  if (!schema || schema.text === 'public') return name.text;
  throw new SqlError('invalid_schema_name', `schema "${schema.text}" can't be used`, {
    at: schema.at,
    hint: 'All relations are in the schema "public".',
  });
}

export function findRelation({ relations }: Catalog, name: RelationName): Relation | undefined {
  const wanted = bareName(name);
  return relations.find((relation) => relation.name === wanted);
}

export function relationNamed(catalog: Catalog, name: RelationName): Relation {
  const found = findRelation(catalog, name);
  if (found) return found;
  const { text, at } = name.name;
  const hint = suggestion(
    text,
    catalog.relations.map((relation) => relation.name),
  );
  throw new SqlError('undefined_table', `relation "${text}" does not exist`, { at, hint });
}

export function tableNamed(catalog: Catalog, name: RelationName): Table {
  const found = relationNamed(catalog, name);
  if (found.kind === 'table') return found;
  const reason = `"${found.name}" is a ${found.kind}, and only a table can be changed`;
  throw new SqlError('wrong_object_type', reason, { at: name.name.at });
}

/** The places of some columns, of which none may be named twice. */
export function placesOf(
  names: readonly Name[],
  { name, columns }: { readonly name: string; readonly columns: readonly Pick<RelationColumn, 'name'>[] },
): number[] {
  checkDistinct(names);
  const all = columns.map((column) => column.name);
  return names.map(({ text, at }) => {
    if (all.includes(text)) return all.indexOf(text);
    const hint = suggestion(text, all);
    throw new SqlError('undefined_column', `"${name}" has no column "${text}"`, { at, hint });
  });
}

export function checkDistinct(names: readonly { text: string; at?: number }[], hint?: string): void {
  const seen = new Set<string>();
  for (const { text, at } of names) {
    if (seen.has(text))
      throw new SqlError('duplicate_column', `column "${text}" is named twice`, { at, hint });
    seen.add(text);
  }
}
