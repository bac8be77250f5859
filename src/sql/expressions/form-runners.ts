/** The parts of SQL's own syntax that generated code calls, and does not spell out. */
import { itemsOf } from '../values/array.js';
import { comparator, normaliser } from '../values/order.js';
import type { Type, Value } from '../values/types.js';
import { type Run, remembered } from './overload.js';

/** `value IN (list)`, for a value that is not NULL and a list that is known ahead. */
export function membership(type: Type, list: readonly Value[]): (value: Value) => boolean | null {
  const normalise = normaliser(type);
  const members = new Set(normalise ? list.map(normalise) : list);
  const otherwise = members.has(null) ? null : false;
  if (normalise) return (value) => members.has(normalise(value)) || otherwise;
  return (value) => members.has(value) || otherwise;
}

/** `value = ANY (array)`. An array that comes again, as a constant does, is looked up in a set. */
export function equalsAny(type: Type): Run {
  const testOf = remembered((array) => membership(type, itemsOf(array)));
  return (value, array) => {
    if (array === null) return null;
    if (value === null) return array === '[]' ? false : null;
    return testOf(array as string)(value);
  };
}

/** ANY is settled by the first true, and ALL by the first false. */
export function quantify(test: Run, settledBy: boolean): Run {
  const items = remembered(itemsOf);
  return (value, array) => {
    if (array === null) return null;
    let result: boolean | null = !settledBy;
    for (const item of items(array as string)) {
      const outcome = value === null || item === null ? null : test(value, item);
      if (outcome === settledBy) return settledBy;
      if (outcome === null) result = null;
    }
    return result;
  };
}

/** GREATEST for the sign 1, and LEAST for -1. They skip NULLs. */
export function extreme(type: Type, sign: 1 | -1): (values: readonly Value[]) => Value {
  const compare = comparator(type);
  return (values) =>
    values.reduce((best, value) =>
      value !== null && (best === null || sign * compare(value, best) > 0) ? value : best,
    );
}

export function elementAt(array: string, index: number): Value {
  return itemsOf(array)[index - 1] ?? null;
}
