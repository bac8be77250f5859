/** Where a store keeps each group. If groups expire, their time is the slot, so a whole window goes at once. */
import type { Key } from '../../core/keys.js';
import type { KeyedStore, Page } from '../../state/keyed-store.js';
import type { Column } from '../expressions/expression.js';
import { type Clocks, valueOfBound } from '../plan/bound.js';
import type { Expiry } from '../plan/plan.js';
import { positionOf } from '../plan/shape.js';
import { keyMaker } from '../values/order.js';
import type { Row, Value } from '../values/types.js';

export interface GroupPlaces {
  keyOf(row: Row): Key;
  slotOf(row: Row): number;
}

/** A time as the number of a slot. A NULL is kept until the clocks end. */
export function slotOfTime(time: Value): number {
  const number = time === null ? Number.NaN : Number(time);
  return number < Number.MAX_VALUE ? Math.max(number, -Number.MAX_VALUE) : Number.MAX_VALUE;
}

/**
 * A row has `groups` at `positions`. The slot tells the values of `implied`, so the key goes without
 * them. Often that leaves a single value, which is much faster to look up than an array.
 */
export function groupPlaces(
  groups: readonly Column[],
  positions: readonly number[],
  expiry: Expiry | undefined,
  implied: readonly Column[] = [],
): GroupPlaces {
  const keyOver = (columns: readonly Column[]): ((row: Row) => Key) =>
    keyMaker(
      columns.map((column) => positions[positionOf(column, groups)]),
      columns.map(({ type }) => type),
    );
  const wholeKey = keyOver(groups);
  if (!expiry) return { keyOf: wholeKey, slotOf: () => 0 };
  const time = positions[positionOf(expiry.column, groups)];
  const shortKey = keyOver(groups.filter(({ id }) => !implied.some((column) => column.id === id)));
  return {
    // Other times may share a slot.
    keyOf: (row) => (Number.isSafeInteger(row[time]) ? shortKey(row) : wholeKey(row)),
    slotOf: (row) => slotOfTime(row[time]),
  };
}

/** Removes the slots that the clocks have passed, and gives their entries. */
export function* takeExpired<V>(store: KeyedStore<V>, expiry: Expiry, clocks: Clocks): Generator<Page<V>> {
  const bound = valueOfBound(expiry.bound, clocks);
  while (store.firstSlot() < bound) {
    for (const page of store.takeFirstSlot()) {
      yield page;
      store.release();
    }
  }
}
