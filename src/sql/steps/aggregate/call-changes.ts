import type { Row } from '../../values/types.js';
import { NetRows } from '../net-rows.js';
import type { Sameness } from '../row-index.js';
import type { ListedCall } from './calls.js';

export interface Change {
  readonly tuple: Row;
  readonly weight: number;
}

/** The net changes that an epoch brings to the tuples of a listed call, by the number of their group. */
export class CallChanges {
  private readonly net: NetRows;
  /** For each group, its places in `net`. */
  private places: (number[] | undefined)[] = [];

  constructor(
    private readonly call: ListedCall,
    sameness: Sameness,
  ) {
    this.net = new NetRows(call.positions, call.types, sameness);
  }

  add(group: number, row: Row, weight: number): void {
    const { net, places, call } = this;
    if (group === places.length) places.push(undefined);
    if (call.filter >= 0 && row[call.filter] !== true) return;
    if (call.skipsNulls && row[call.positions[0]] === null) return;
    const known = net.rows.length;
    if (net.add(row, weight, group) < known) return;
    places[group] ??= [];
    places[group].push(known);
  }

  of(group: number): Change[] {
    const { rows, weights } = this.net;
    const changes: Change[] = [];
    for (const place of this.places[group] ?? []) {
      if (weights[place] === 0) continue;
      changes.push({ tuple: this.call.positions.map((at) => rows[place][at]), weight: weights[place] });
    }
    return changes;
  }

  clear(): void {
    this.net.clear();
    this.places = [];
  }
}
