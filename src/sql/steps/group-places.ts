/** Where a store keeps each group. If groups expire, their time is the slot, so a whole window goes at once. */
import { filled } from '../../core/arrays.js';
import type { Key } from '../../core/keys.js';
import type { KeyedStore, Page } from '../../state/keyed-store.js';
import type { Column } from '../expressions/expression.js';
import { type Clocks, valueOfBound } from '../plan/bound.js';
import type { Expiry } from '../plan/plan.js';
import { positionOf } from '../plan/shape.js';
import { toInt8 } from '../values/int8.js';
import { keyMaker } from '../values/order.js';
import type { Row, Value } from '../values/types.js';

export interface GroupPlaces {
  keyOf(row: Row): Key;
  slotOf(row: Row): number;
  /**
   * The reverse, for groups whose values have one spelling: what it gives for a key of this slot has the
   * group's columns where a row has them. That holds until its next call.
   */
  groupsIn(slot: number): (key: Key) => Row;
}

/** A column of the groups whose value is always this much more than that of their time. */
export interface Implied {
  readonly column: Column;
  readonly distance: bigint;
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
  implied: readonly Implied[] = [],
): GroupPlaces {
  const placeOf = (column: Column): number => positions[positionOf(column, groups)];
  const keyOver = (columns: readonly Column[]): ((row: Row) => Key) =>
    keyMaker(
      columns.map(placeOf),
      columns.map(({ type }) => type),
    );
  const others = groups.filter(({ id }) => !implied.some(({ column }) => column.id === id));
  const groupsIn: GroupPlaces['groupsIn'] = (slot) => {
    const row = filled<Value>(Math.max(-1, ...positions) + 1, null);
    const isShort = Number.isSafeInteger(slot);
    if (isShort)
      for (const { column, distance } of implied) row[placeOf(column)] = toInt8(BigInt(slot) + distance);
    const places = (isShort ? others : groups).map(placeOf);
    return (key) => {
      if (places.length === 1) row[places[0]] = key as Value;
      else for (let i = 0; i < places.length; i++) row[places[i]] = (key as Row)[i];
      return row;
    };
  };
  const wholeKey = keyOver(groups);
  if (!expiry) return { keyOf: wholeKey, slotOf: () => 0, groupsIn };
  const time = placeOf(expiry.column);
  const shortKey = keyOver(others);
  return {
    // Other times may share a slot.
    keyOf: (row) => (Number.isSafeInteger(row[time]) ? shortKey(row) : wholeKey(row)),
    slotOf: (row) => slotOfTime(row[time]),
    groupsIn,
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
