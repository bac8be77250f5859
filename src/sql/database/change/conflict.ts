/** What an INSERT does with a row whose key is taken. */
import { SqlError } from '../../errors.js';
import type { Table } from '../../plan/catalog.js';
import type { Name } from '../../syntax/expression-tree.js';
import type { OnConflict } from '../../syntax/statement-tree.js';
import type { Row } from '../../values/types.js';
import { readOnce } from '../read-once.js';
import { placesOf } from '../relations.js';
import type { Scene } from '../statement.js';
import { bindValuesFor, targetsOf, valueTreeOf } from './assign.js';
import { standInFor } from './stand-in.js';
import type { TableEdit } from './table-edit.js';
import { item, selectTree } from './trees.js';
import { checkNotAppendOnly, withValues } from './update.js';

/** It gives the row that it has written, if any. */
type Settle = (
  row: Row,
  rival: { readonly row: Row; readonly isOwn: boolean },
  edit: TableEdit,
) => Promise<Row | undefined>;

const RULES: Readonly<Record<Table['onConflict'], Settle>> = {
  error: (row, _rival, edit) => Promise.reject(edit.conflict(row)),
  ignore: async () => undefined,
  async overwrite(row, rival, edit) {
    edit.remove(rival.row);
    edit.put(row);
    return row;
  },
};

export function bindConflict(clause: OnConflict | undefined, table: Table, name: Name, scene: Scene): Settle {
  if (!clause) return RULES[table.onConflict];
  const { at, columns, assignments, where } = clause;
  const named = placesOf(columns, table).sort().join();
  if (columns.length > 0 && named !== table.key?.toSorted().join()) {
    throw new SqlError(
      'invalid_column_reference',
      `ON CONFLICT must name the primary key of "${table.name}"`,
      { at },
    );
  }
  if (assignments.length === 0) return RULES.ignore;

  checkNotAppendOnly(table, at);
  const [old, excluded] = [name, { text: 'excluded', at }].map((each) => standInFor(table, each, scene));
  const targets = targetsOf(assignments, table);
  const items = assignments.map((assignment) => item(valueTreeOf(assignment)));
  const tree = selectTree(at, { items, from: [old.tree, excluded.tree], where });
  const query = bindValuesFor(tree, targets, table, scene);
  return async (row, rival, edit) => {
    if (rival.isOwn) {
      throw new SqlError('cardinality_violation', "ON CONFLICT DO UPDATE can't change one row twice", { at });
    }
    old.fill([rival.row]);
    excluded.fill([row]);
    const [values] = await readOnce(query, scene);
    if (!values) return undefined;
    const updated = edit.complete(withValues(rival.row, targets, values));
    edit.remove(rival.row);
    edit.add(updated);
    return updated;
  };
}
