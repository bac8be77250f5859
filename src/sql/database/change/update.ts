/** UPDATE, DELETE and TRUNCATE. */
import { bindQuery } from '../../binder/bind.js';
import { SqlError } from '../../errors.js';
import type { Table } from '../../plan/catalog.js';
import { rowIn } from '../../steps/delta.js';
import type { ExpressionTree, Name } from '../../syntax/expression-tree.js';
import type { FromTree, QueryTree, RelationName } from '../../syntax/query-tree.js';
import type { Delete, Span, Update } from '../../syntax/statement-tree.js';
import type { Row, Value } from '../../values/types.js';
import { readInto } from '../read-once.js';
import { tableNamed } from '../relations.js';
import type { BoundStatement, Scene } from '../statement.js';
import { bindValuesFor, type Target, targetsOf, valueTreeOf } from './assign.js';
import { bindReturning } from './stand-in.js';
import { TableEdit } from './table-edit.js';
import { allColumnsOf, item, relationTree, selectTree } from './trees.js';

export function checkNotAppendOnly({ isAppendOnly, name }: Table, at: number): void {
  if (!isAppendOnly) return;
  throw new SqlError('wrong_object_type', `"${name}" is APPEND ONLY, so its rows can't change or go`, { at });
}

/** A copy of `row` that has the first of `values` at `targets`. */
export function withValues(row: Row, targets: readonly Target[], values: Row): Value[] {
  const changed = rowIn(row, 0, row.length);
  for (let i = 0; i < targets.length; i++) changed[targets[i].place] = values[i];
  return changed;
}

function changeable(name: RelationName, scene: Scene): Table {
  const table = tableNamed(scene.context.catalog, name);
  checkNotAppendOnly(table, name.name.at);
  return table;
}

export function bindUpdate(statement: Update & Span, scene: Scene): BoundStatement {
  const table = changeable(statement.table, scene);
  const name = statement.alias ?? statement.table.name;
  const targets = targetsOf(statement.assignments, table);
  const query = bindValuesFor(updateTree(statement, name), targets, table, scene);
  const returning = bindReturning(statement.returning, table, name, scene);
  const mayMoveKeys = table.key?.some(
    (place) => table.columns[place].generated || targets.some((target) => target.place === place),
  );
  return {
    columns: returning.columns,
    async run() {
      const edit = new TableEdit(table, scene);
      const moved: Row[] = [];
      await readInto(query, scene, (some) => {
        for (const found of some) {
          const old = rowIn(found, targets.length, table.columns.length);
          const row = edit.complete(withValues(old, targets, found));
          returning.add(row);
          if (mayMoveKeys) {
            edit.remove(old);
            moved.push(row);
          } else {
            edit.push(old, -1);
            edit.push(row, 1);
          }
        }
      });
      // Keys are checked once all old rows are gone, so that `SET id = id + 1` works in any order.
      for (const row of moved) edit.add(row);
      const rows = await returning.rows();
      await scene.commit(edit.toWrites());
      return { rows, count: returning.count };
    },
  };
}

/** The query that gives the new values of each row, and then the row. */
function updateTree({ table, alias, assignments, from, where, at }: Update & Span, name: Name): QueryTree {
  const values = assignments.map(valueTreeOf);
  const target = relationTree(table, alias);
  if (from.length === 0) {
    return selectTree(at, {
      items: [...values.map((value) => item(value)), allColumnsOf(name)],
      from: [target],
      where,
    });
  }
  // A row that has several matches takes one. What has no type yet stays outside, where its column gives it one.
  const match: Name = { text: '*match*', at };
  const isUntyped = ({ kind }: ExpressionTree): boolean => ['string', 'null', 'parameter'].includes(kind);
  const nameOf = (i: number): Name => ({ text: `*value ${i}*`, at });
  const inner = values.map((value, i) => item(isUntyped(value) ? { kind: 'null', at } : value, nameOf(i)));
  const outer = values.map((value, i) =>
    item(isUntyped(value) ? value : { kind: 'name', at: value.at, parts: [match, nameOf(i)] }),
  );
  const matches: FromTree = {
    kind: 'subquery',
    at,
    alias: { name: match, columns: [] },
    isLateral: true,
    query: selectTree(at, { items: inner, from, where, limit: 1 }),
  };
  return selectTree(at, { items: [...outer, allColumnsOf(name)], from: [target, matches] });
}

export function bindDelete(statement: Delete & Span, scene: Scene): BoundStatement {
  const { at, from, where, alias } = statement;
  const table = changeable(statement.table, scene);
  const name = alias ?? statement.table.name;
  const matches = selectTree(at, { items: [item({ kind: 'boolean', at, value: true })], from, where });
  const tree = selectTree(at, {
    items: [allColumnsOf(name)],
    from: [relationTree(statement.table, alias)],
    where: from.length > 0 ? { kind: 'exists', at, query: matches } : where,
  });
  const query = bindQuery(tree, scene.context);
  const returning = bindReturning(statement.returning, table, name, scene);
  return {
    columns: returning.columns,
    async run() {
      const edit = new TableEdit(table, scene);
      await readInto(query, scene, (some) => {
        for (const row of some) {
          edit.push(row, -1);
          returning.add(row);
        }
      });
      const rows = await returning.rows();
      await scene.commit(edit.toWrites());
      return { rows, count: returning.count };
    },
  };
}

export function bindTruncate(names: readonly RelationName[], scene: Scene): BoundStatement {
  const tables = [...new Set(names.map((name) => changeable(name, scene)))];
  return {
    columns: undefined,
    async run() {
      const edits = tables.map((table) => removal(table, scene.engine.rowsOf(table.id).all(), scene));
      await scene.commit(edits.flatMap((edit) => edit.toWrites()));
      return {};
    },
  };
}

function removal(table: Table, rows: readonly Row[], scene: Scene): TableEdit {
  const edit = new TableEdit(table, scene);
  for (const row of rows) edit.push(row, -1);
  return edit;
}
