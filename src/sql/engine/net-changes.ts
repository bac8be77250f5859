import type { Key } from '../../core/keys.js';
import { KeyIndex } from '../../state/key-index.js';
import type { Delta } from '../steps/step.js';
import type { Row, Value } from '../values/types.js';

const isMinusZero = (value: Value): boolean => value === 0 && 1 / value < 0;

/** A key that only identical rows of a relation share. As keys 0 and -0 are equal, but they print differently. */
export function identityOf(row: Row): Key {
  const cells = row.some(isMinusZero) ? row.map((value) => (isMinusZero(value) ? '-0' : value)) : row;
  return cells.length === 1 ? cells[0] : cells;
}

/** Adds up the weights of identical rows. */
export class NetChanges {
  private readonly index = new KeyIndex();
  private readonly rows: Row[] = [];
  private readonly weights: number[] = [];

  add(row: Row, weight: number): void {
    const identity = identityOf(row);
    const entry = this.index.find(identity);
    if (entry >= 0) this.weights[entry] += weight;
    else {
      this.index.add(identity);
      this.rows.push(row);
      this.weights.push(weight);
    }
  }

  addAll({ rows, weights }: Delta): void {
    for (let i = 0; i < rows.length; i++) this.add(rows[i], weights[i]);
  }

  /** The rows that leave come first. */
  result(): Delta {
    const { rows, weights } = this;
    const entries = [...weights.keys()];
    const order = entries.filter((i) => weights[i] < 0).concat(entries.filter((i) => weights[i] > 0));
    return { rows: order.map((i) => rows[i]), weights: order.map((i) => weights[i]) };
  }
}
