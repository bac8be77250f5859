import { type Column, type Expression, partsOf } from '../../expressions/expression.js';
import { canFail } from '../../expressions/resolve.js';

/** `left > right`, or with `isDescending` `left < right`. */
export interface Comparison {
  readonly left: Expression;
  readonly right: Expression;
  readonly isDescending: boolean;
  readonly holdsIfEqual: boolean;
}

/** Reads a condition as a comparison of a value of each side. */
export function comparisonOf(condition: Expression, leftColumns: readonly Column[]): Comparison | undefined {
  if (condition.kind !== 'call' || condition.isUser || !/^[<>]=?$/.test(condition.name)) return undefined;
  const leftIds = new Set(leftColumns.map(({ id }) => id));
  const isOfSide = (expression: Expression, isLeft: boolean): boolean =>
    partsOf(expression).every((part) => part.kind !== 'column' || leftIds.has(part.id) === isLeft);
  const isTurned = !isOfSide(condition.args[0], true);
  const [left, right] = isTurned ? condition.args.toReversed() : condition.args;
  // Each value is computed before the join, where a failure would lose the row, and not just its match.
  if (!isOfSide(left, true) || !isOfSide(right, false) || left.type !== right.type || canFail(left))
    return undefined;
  return {
    left,
    right,
    isDescending: condition.name.startsWith('<') !== isTurned,
    holdsIfEqual: condition.name.endsWith('='),
  };
}
