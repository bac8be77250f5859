import { bindQuery } from '../binder/bind.js';
import type { Query } from '../plan/plan.js';
import { columnsOf } from '../plan/shape.js';
import type { QueryTree } from '../syntax/query-tree.js';
import type { Field } from '../values/types.js';
import { readOnce } from './read-once.js';
import type { BoundStatement, Scene } from './statement.js';

export function fieldsOf({ plan, width }: Query): Field[] {
  return columnsOf(plan)
    .slice(0, width)
    .map(({ name, type }) => ({ name, type }));
}

export function bindSelect(tree: QueryTree, scene: Scene): BoundStatement {
  const query = bindQuery(tree, scene.context);
  return {
    columns: fieldsOf(query),
    async run() {
      const rows = await readOnce(query, scene);
      return { rows, count: rows.length };
    },
  };
}
