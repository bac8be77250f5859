/** A statement that changes rows finds them with a query, which is put together from these. */
import type { ExpressionTree, Name } from '../../syntax/expression-tree.js';
import type { FromTree, QueryTree, RelationName, SelectItem } from '../../syntax/query-tree.js';

export interface SelectParts {
  readonly items: readonly SelectItem[];
  readonly from?: readonly FromTree[];
  readonly where?: ExpressionTree | undefined;
  readonly limit?: number;
}

export function selectTree(at: number, { items, from = [], where, limit }: SelectParts): QueryTree {
  const rest = { distinct: false, groups: [], having: undefined, windows: [] };
  return {
    kind: 'query',
    at,
    ctes: [],
    isRecursive: false,
    body: { kind: 'select', at, items, from, where, ...rest },
    order: [],
    limit: limit === undefined ? undefined : { kind: 'number', at, text: String(limit) },
    offset: undefined,
    withTies: false,
  };
}

export function item(expression: ExpressionTree, alias?: Name): SelectItem {
  return { expression, alias };
}

export function allColumnsOf(relation: Name): SelectItem {
  return item({ kind: 'star', at: relation.at, parts: [relation] });
}

export function relationTree(name: RelationName, alias: Name | undefined): FromTree {
  const { at } = name.name;
  return { kind: 'relation', at, name, alias: alias && { name: alias, columns: [] }, isAsOfNow: false };
}

/** True if there is a query anywhere inside. */
export function hasQuery(tree: object): boolean {
  return (
    'query' in tree || Object.values(tree).some((part) => typeof part === 'object' && part && hasQuery(part))
  );
}
