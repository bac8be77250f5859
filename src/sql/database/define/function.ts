import { bindQuery } from '../../binder/bind.js';
import { BindContext } from '../../binder/context.js';
import { isSqlError } from '../../errors.js';
import type { SqlFunction } from '../../plan/catalog.js';
import type { ExpressionTree } from '../../syntax/expression-tree.js';
import { parseTypeName } from '../../syntax/parse.js';
import { item, selectTree } from '../change/trees.js';
import type { Scene } from '../statement.js';

/** Binds one call of a new function, so that a fault in its body shows now. Gives the ids of what it reads. */
export function checkFunction(made: SqlFunction, at: number, scene: Scene): number[] {
  const { engine, environment } = scene;
  const { external, externalExpression } = scene.context;
  const catalog = { ...engine.catalog, functions: [...engine.catalog.functions, made] };
  const context = new BindContext({ catalog, environment, parameters: [], external, externalExpression });
  const args = made.args.map(
    ({ type }): ExpressionTree => ({
      kind: 'cast',
      at,
      operand: { kind: 'null', at },
      type: parseTypeName(type),
    }),
  );
  try {
    bindQuery(selectTree(at, { items: [item({ kind: 'call', at, name: made.name, args })] }), context);
  } catch (error) {
    if (isSqlError(error)) error.at = at;
    throw error;
  }
  return [...context.reads].filter((id) => id !== made.id);
}
