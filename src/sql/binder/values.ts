import { SqlError } from '../errors.js';
import { commonType } from '../expressions/coerce.js';
import type { Expression } from '../expressions/expression.js';
import type { Plan } from '../plan/plan.js';
import type { ValuesTree } from '../syntax/query-tree.js';
import type { Type } from '../values/types.js';
import { isConstant } from './constants.js';
import { bindAll } from './expression.js';
import { ONE_ROW } from './projection.js';
import { type Result, unordered, type Wishes } from './result.js';
import { innerScope, NO_NAMES, type Scope } from './scope.js';
import { checkWidth } from './select-list.js';
import { convert, pointingAt } from './typing.js';

/** The type of a column whose values have these types. `hint` decides if none has one. */
export function columnType(types: readonly Type[], construct: string, hint: Type = 'varchar'): Type {
  const distinct = [...new Set(types)];
  return distinct.every((type) => type === 'unknown') ? hint : commonType(distinct, construct);
}

export function bindValues({ rows: trees, at }: ValuesTree, outer: Scope, { hints }: Wishes): Result {
  const { context } = outer;
  const scope = innerScope(outer, NO_NAMES, 'VALUES');
  checkWidth(trees[0].length, at);
  const bound = trees.map((row) => {
    if (row.length === trees[0].length) return bindAll(row, scope);
    throw new SqlError('syntax_error', 'the rows of VALUES must all have the same length', {
      at: row[0]?.at,
    });
  });
  const columns = trees[0].map((first, i) => {
    const types = bound.map((row) => row[i].type);
    const type = pointingAt(first.at, () => columnType(types, 'VALUES', hints?.[i]));
    return context.column(`column${i + 1}`, type);
  });
  const rows = bound.map((row, r) =>
    row.map((cell, i) => pointingAt(trees[r][i].at, () => convert(cell, columns[i].type, scope))),
  );
  const isFixed = (row: readonly Expression[]): boolean => row.every(isConstant);
  const computed = rows.filter((row) => !isFixed(row));
  context.countNodes(1 + computed.length);
  if (computed.length === 0) return unordered({ kind: 'values', columns, rows });

  // A `values` node can't hold a column of an outer query, or a subquery.
  const inputs = computed.map(
    (expressions): Plan => ({
      kind: 'project',
      input: ONE_ROW,
      columns: context.columnsLike(columns),
      expressions,
    }),
  );
  if (computed.length < rows.length) {
    inputs.unshift({ kind: 'values', columns: context.columnsLike(columns), rows: rows.filter(isFixed) });
  }
  return unordered(inputs.length === 1 ? inputs[0] : { kind: 'union', inputs, columns });
}
