import type { Key } from '../../../core/keys.js';
import { bindOverRow } from '../../binder/bind.js';
import { SqlError } from '../../errors.js';
import { compile, evaluate } from '../../expressions/compile.js';
import type { Table } from '../../plan/catalog.js';
import type { ExpressionTree } from '../../syntax/expression-tree.js';
import type { QueryTree } from '../../syntax/query-tree.js';
import type { Insert, Span } from '../../syntax/statement-tree.js';
import type { Row, Value } from '../../values/types.js';
import { readInto, readOnce, type TakeRows } from '../read-once.js';
import { placesOf, tableNamed } from '../relations.js';
import type { BoundStatement, Scene } from '../statement.js';
import { assigned, bindValuesFor, checkWritable, defaultOf, type Target } from './assign.js';
import { bindConflict } from './conflict.js';
import { bindReturning } from './stand-in.js';
import { TableEdit } from './table-edit.js';
import { hasQuery, item, selectTree } from './trees.js';

/** A larger INSERT gains nothing by sharing a commit. */
const MAX_SHARING_ROWS = 1000;

/** The rows that a statement gives, with a value for each of `places`. */
interface Given {
  readonly places: readonly number[];
  /** Those of VALUES come all at once. */
  read(take: TakeRows): Promise<void>;
}

/** True if its rows depend on no table, so that it need not wait for earlier writes. */
export function isBlind({ query, returning, onConflict }: Insert): boolean {
  const rows = query ? rowsOfValues(query) : [];
  return !!rows && rows.length <= MAX_SHARING_ROWS && !onConflict && !hasQuery([rows, returning]);
}

export function bindInsert(statement: Insert & Span, scene: Scene): BoundStatement {
  const table = tableNamed(scene.context.catalog, statement.table);
  const name = statement.alias ?? statement.table.name;
  const given = bindGiven(statement, table, scene);
  const settleConflict = bindConflict(statement.onConflict, table, name, scene);
  const returning = bindReturning(statement.returning, table, name, scene);
  return {
    columns: returning.columns,
    async run() {
      const { writes } = scene;
      const sharesCommit = isBlind(statement);
      const edit = new TableEdit(table, scene);
      const widen = widener(given.places, table, scene);
      let claims: Key[] | undefined;
      await given.read(async (some) => {
        const offered = some.map((row) => edit.complete(widen(row)));
        if (sharesCommit) {
          const keys = table.key ? offered.map(edit.keyOf) : [];
          const mayConflict = (key: Key, i: number): boolean =>
            writes.isClaimed(table.id, key) || edit.rivalOf(offered[i]) !== undefined;
          if (keys.some(mayConflict)) await writes.settle();
          claims = keys;
        }
        for (const row of offered) {
          if (edit.isLate(row)) continue;
          const rival = edit.rivalOf(row);
          if (!rival) edit.put(row);
          const kept = rival ? await settleConflict(row, rival, edit) : row;
          if (kept) returning.add(kept);
        }
      });
      const rows = await returning.rows();
      await scene.commit(edit.toWrites(), claims);
      return { rows, count: returning.count, late: edit.late };
    },
  };
}

function rowsOfValues(query: QueryTree): readonly (readonly ExpressionTree[])[] | undefined {
  const { body, ctes, order, limit, offset } = query;
  return body.kind === 'values' && ctes.length + order.length === 0 && !limit && !offset
    ? body.rows
    : undefined;
}

function bindGiven({ query, columns, at }: Insert & Span, table: Table, scene: Scene): Given {
  if (!query) return { places: [], read: async (take) => take([[]]) };
  const values = rowsOfValues(query);
  const all = table.columns.map((_, place) => place);
  // With no list of columns, a row may leave out the generated ones, or say DEFAULT for them.
  const unlisted =
    values?.[0].length === all.length ? all : all.filter((place) => !table.columns[place].generated);
  const listed = columns.length > 0 ? placesOf(columns, table) : unlisted;
  const placesFor = (count: number, where: number): readonly number[] => {
    if (count === listed.length || (count < listed.length && columns.length === 0))
      return listed.slice(0, count);
    const reason = `INSERT gives ${count} values for ${listed.length} columns`;
    throw new SqlError('syntax_error', reason, { at: where });
  };
  if (values) return bindValues(values, placesFor(values[0].length, values[0][0].at), table, scene);
  const targets = listed.map((place, i) => ({ place, at: columns[i]?.at ?? at }));
  const bound = bindValuesFor(query, targets, table, scene);
  const places = placesFor(bound.width, query.at);
  for (const [i, place] of places.entries()) checkWritable(table.columns[place], targets[i].at);
  return { places, read: (take) => readInto(bound, scene, take) };
}

/** Each value takes the type of its column, not one that it has in common with those of other rows. */
function bindValues(
  trees: readonly (readonly ExpressionTree[])[],
  places: readonly number[],
  table: Table,
  scene: Scene,
): Given {
  const bindCell = (tree: ExpressionTree, place: number): (() => Value | Promise<Value>) => {
    const column = table.columns[place];
    if (tree.kind === 'default') return () => evaluate(defaultOf(column), scene.environment);
    checkWritable(column, tree.at);
    if (hasQuery(tree)) {
      const target: Target = { place, at: tree.at };
      const query = bindValuesFor(selectTree(tree.at, { items: [item(tree)] }), [target], table, scene);
      return async () => (await readOnce(query, scene))[0][0];
    }
    const expression = assigned(bindOverRow(tree, [], scene.context, 'VALUES'), column, tree.at);
    scene.context.settle(expression);
    return () => evaluate(expression, scene.environment);
  };
  const rows = trees.map((row) => {
    if (row.length === places.length) return row.map((tree, i) => bindCell(tree, places[i]));
    throw new SqlError('syntax_error', 'the rows of VALUES must all have the same length', { at: row[0].at });
  });
  return {
    places,
    async read(take) {
      const made: Row[] = [];
      for (const cells of rows) {
        const row: Value[] = [];
        for (const cell of cells) {
          const value = cell();
          row.push(value instanceof Promise ? await value : value);
        }
        made.push(row);
      }
      await take(made);
    },
  };
}

/** Gives the function that makes a row of the table from values for `places`. */
function widener(
  places: readonly number[],
  { columns }: Table,
  { environment }: Scene,
): (row: Row) => Value[] {
  const isWhole = places.length === columns.length && places.every((place, i) => place === i);
  // Only a generated column is written to afterwards.
  if (isWhole && !columns.some(({ generated }) => generated)) return (row) => row as Value[];
  const getters = columns.map((column, place): ((row: Row) => Value) => {
    const from = places.indexOf(place);
    return from < 0 ? compile(defaultOf(column), [], environment) : (row) => row[from];
  });
  return (row) => getters.map((get) => get(row));
}
