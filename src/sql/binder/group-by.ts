/** Writes a GROUP BY clause out as grouping sets. A plain one has a single set. */
import { SqlError } from '../errors.js';
import type { Expression } from '../expressions/expression.js';
import { MAX_COLUMNS, MAX_PLAN_NODES } from '../limits.js';
import type { ExpressionTree } from '../syntax/expression-tree.js';
import type { GroupTree } from '../syntax/query-tree.js';
import { fingerprint } from './fingerprint.js';

export interface GroupBy {
  /** No two are the same. */
  readonly keys: readonly Expression[];
  /** Each has places in `keys`. */
  readonly sets: readonly (readonly number[])[];
}

type Sets = number[][];

export function bindGroupBy(
  trees: readonly GroupTree[],
  bindKey: (tree: ExpressionTree) => Expression,
): GroupBy {
  const keys: Expression[] = [];
  const places = new Map<string, number>();

  const placesOf = (tree: ExpressionTree): number[] => {
    if (tree.kind === 'row') return tree.items.flatMap(placesOf);
    const key = bindKey(tree);
    const print = fingerprint(key);
    if (!places.has(print)) places.set(print, keys.push(key) - 1);
    return [places.get(print) as number];
  };

  const setsOf = (tree: GroupTree): Sets => {
    switch (tree.kind) {
      case 'rollup': {
        checkCount(tree.items.length + 1, tree.at);
        const items = tree.items.map(placesOf);
        return [...items.map((_, i) => items.slice(0, items.length - i).flat()), []];
      }
      case 'cube':
        return tree.items.reduce<Sets>((sets, item) => product(sets, [placesOf(item), []], tree.at), [[]]);
      case 'grouping sets':
        return tree.items.reduce<Sets>((sets, item) => {
          checkCount(sets.length, tree.at);
          return sets.concat(setsOf(item));
        }, []);
      default:
        return [placesOf(tree)];
    }
  };

  const sets = trees.reduce<Sets>((all, tree) => product(all, setsOf(tree), tree.at), [[]]);
  return { keys, sets };
}

function product(left: Sets, right: Sets, at: number): Sets {
  checkCount(left.length * right.length, at);
  const sets = left.flatMap((first) => right.map((second) => [...new Set([...first, ...second])]));
  if (sets.every(({ length }) => length <= MAX_COLUMNS)) return sets;
  throw new SqlError('program_limit_exceeded', `GROUP BY may have at most ${MAX_COLUMNS} expressions`, {
    at,
  });
}

function checkCount(sets: number, at: number): void {
  if (sets > MAX_PLAN_NODES)
    throw new SqlError('statement_too_complex', 'there are too many grouping sets', { at });
}
