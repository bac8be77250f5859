import { bindQuery } from '../binder/bind.js';
import type { Query } from '../plan/plan.js';
import { columnsOf } from '../plan/shape.js';
import type { QueryTree } from '../syntax/query-tree.js';
import type { Field, Row } from '../values/types.js';
import { readOnce } from './read-once.js';
import type { RowStream } from './session-contract.js';
import type { BoundStatement, Scene } from './statement.js';

export function fieldsOf({ plan, width }: Query): Field[] {
  return columnsOf(plan)
    .slice(0, width)
    .map(({ name, type }) => ({ name, type }));
}

export function bindSelect(tree: QueryTree, scene: Scene, stream?: RowStream): BoundStatement {
  const query = bindQuery(tree, scene.context);
  return {
    columns: fieldsOf(query),
    async run() {
      let streamed = 0;
      const pass = (some: readonly Row[]): Promise<void> | undefined => {
        streamed += some.length;
        return stream?.(some, fieldsOf(query));
      };
      const rows = await readOnce(query, scene, stream && query.order.length === 0 ? pass : undefined);
      return { rows, count: streamed + rows.length };
    },
  };
}
