import { bindQuery } from '../../binder/bind.js';
import type { Table } from '../../plan/catalog.js';
import type { Query } from '../../plan/plan.js';
import type { Name } from '../../syntax/expression-tree.js';
import type { FromTree, SelectItem } from '../../syntax/query-tree.js';
import type { Field, Row } from '../../values/types.js';
import { readOnce } from '../read-once.js';
import { fieldsOf } from '../select.js';
import type { Scene } from '../statement.js';
import { relationTree, selectTree } from './trees.js';

/** An item of FROM that has the columns of a table, and rows that the statement chooses. */
export interface StandIn {
  readonly tree: FromTree;
  fill(rows: readonly Row[]): void;
}

export function standInFor(table: Table, name: Name, scene: Scene): StandIn {
  const tree = relationTree({ schema: undefined, name }, name);
  const relation = -1 - scene.standIns.size;
  scene.standIns.set(relation, []);
  scene.standInTrees.set(tree, { relation, name: name.text, fields: table.columns });
  return { tree, fill: (rows) => void scene.standIns.set(relation, rows) };
}

export interface Returning {
  readonly columns: readonly Field[] | undefined;
  of(rows: readonly Row[]): Promise<Row[]>;
}

/** RETURNING is a query of the rows that were changed. */
export function bindReturning(
  items: readonly SelectItem[],
  table: Table,
  name: Name,
  scene: Scene,
): Returning {
  if (items.length === 0) return { columns: undefined, of: async () => [] };
  const changed = standInFor(table, name, scene);
  const query: Query = bindQuery(selectTree(name.at, { items, from: [changed.tree] }), scene.context);
  return {
    columns: fieldsOf(query),
    of(rows) {
      changed.fill(rows);
      return readOnce(query, scene);
    },
  };
}
