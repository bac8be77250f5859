/** The edge of a RANGE frame that has an offset. */
import { coerce } from '../../expressions/coerce.js';
import { compile } from '../../expressions/compile.js';
import { type Expression, refTo } from '../../expressions/expression.js';
import { resolveCall } from '../../expressions/resolve.js';
import { comparator } from '../../values/order.js';
import type { Row, Value } from '../../values/types.js';
import type { Stretch } from './stretch.js';
import type { Setting } from './window-function.js';

/** For each row of a stretch, the first row of its frame, or the first after it. */
export type Edge = (stretch: Stretch) => (i: number) => number;

/** `side` is -1 for PRECEDING, and 1 for FOLLOWING. */
export function rangeEdge(offset: Expression, side: 1 | -1, isEnd: boolean, setting: Setting): Edge {
  const { columns, environment, axis } = setting;
  const [{ column, descending, nullsFirst }] = setting.order;
  const direction = descending ? -1 : 1;
  const operator = side === direction ? '+' : '-';
  const isShort = column.type === 'int2' || column.type === 'int4';
  const base = isShort ? coerce(refTo(column), 'int8', 'implicit') : refTo(column);
  const shifted = resolveCall(operator, [base, offset], environment.functions);
  const shift = compile(shifted, [...columns], environment);
  const read = compile(coerce(refTo(column), shifted.type, 'implicit'), [...columns], environment);
  const compare = comparator(shifted.type);

  /** It is `undefined` if it lies beyond all that the type can hold. */
  function targetOf(row: Row): Value | undefined {
    try {
      const target = shift(row);
      return Number.isNaN(target) && !Number.isNaN(row[axis.position]) ? undefined : target;
    } catch {
      return undefined;
    }
  }

  function isBefore(row: Row, target: Value | undefined): boolean {
    if (row[axis.position] === null) return nullsFirst;
    const order = target === undefined ? -side : direction * compare(read(row), target);
    return isEnd ? order <= 0 : order < 0;
  }

  return (stretch) => {
    const { rows } = stretch;
    let edge = 0;
    return (i) => {
      if (rows[i][axis.position] === null) return stretch.peers.startOf(i, Number(isEnd));
      const target = targetOf(rows[i]);
      while (edge < rows.length && isBefore(rows[edge], target)) edge++;
      // Months differ in length, so near the end of one an edge can go back.
      while (edge > 0 && !isBefore(rows[edge - 1], target)) edge--;
      return edge;
    };
  };
}
