/** When values are equal, and which comes first. */
import type { Key } from '../../core/keys.js';
import { itemsOf, toArray } from './array.js';
import { compareFloats } from './float.js';
import { compareIntervals, spanOf } from './interval.js';
import { compareJsonbs, keyOfJsonb } from './jsonb.js';
import { compareNumerics, trimScale } from './numeric.js';
import { compareStrings } from './strings.js';
import { elementOf } from './type-names.js';
import type { Row, Type, Value } from './types.js';

/** Negative if `a` comes first, and 0 if they are equal. */
export type Comparator<T = Value> = (a: T, b: T) => number;

export interface OrderKey {
  readonly position: number;
  readonly type: Type;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
}

function comparePlain(a: number, b: number): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

const COMPARATORS: Partial<Record<Type, Comparator<never>>> = {
  float4: compareFloats,
  float8: compareFloats,
  numeric: compareNumerics,
  varchar: compareStrings,
  unknown: compareStrings,
  interval: compareIntervals,
  jsonb: compareJsonbs,
};

/** A NULL element comes last. */
function compareArrays(a: string, b: string, compare: Comparator): number {
  if (a === b) return 0;
  const [x, y] = [itemsOf(a), itemsOf(b)];
  for (let i = 0; i < x.length && i < y.length; i++) {
    const order =
      x[i] === null || y[i] === null ? Number(x[i] === null) - Number(y[i] === null) : compare(x[i], y[i]);
    if (order !== 0) return order;
  }
  return x.length - y.length;
}

/** It is never given a NULL. */
export function comparator(type: Type): Comparator {
  const element = elementOf(type);
  if (!element) return (COMPARATORS[type] ?? comparePlain) as Comparator;
  const compare = comparator(element);
  return (a, b) => compareArrays(a as string, b as string, compare);
}

export function rowComparator(keys: readonly OrderKey[]): Comparator<Row> {
  const comparators = keys.map(({ type }) => comparator(type));
  return (a, b) => {
    for (let i = 0; i < keys.length; i++) {
      const key = keys[i];
      const x = a[key.position];
      const y = b[key.position];
      if (x === y) continue;
      if (x === null || y === null) return (x === null) === key.nullsFirst ? -1 : 1;
      const order = comparators[i](x, y);
      if (order !== 0) return key.descending ? -order : order;
    }
    return 0;
  };
}

/** By `first`, and then by every column. It gives 0 only for identical rows, so 1.0 and 1.00 differ. */
export function totalOrder(types: readonly Type[], first: readonly OrderKey[] = []): Comparator<Row> {
  const all = types.map((type, position) => ({ position, type, descending: false, nullsFirst: false }));
  const byValue = rowComparator([...first, ...all]);
  const loose = all.filter(({ type }) => normaliser(type)).map(({ position }) => position);
  if (loose.length === 0) return byValue;
  return (a, b) => {
    const order = byValue(a, b);
    if (order !== 0) return order;
    for (const position of loose) {
      const [x, y] = [a[position], b[position]];
      if (Object.is(x, y)) continue;
      return (typeof x === 'string' ? x < (y as string) : Object.is(x, -0)) ? -1 : 1;
    }
    return 0;
  };
}

const NORMALISERS: Partial<Record<Type, (value: never) => Value>> = {
  float4: (value: number) => value + 0,
  float8: (value: number) => value + 0,
  numeric: trimScale,
  interval: (value: string) => `0 ${spanOf(value).join(' ')}`,
  jsonb: keyOfJsonb,
};

/** Gives equal values one spelling, as a `Set` tells them apart. A type that has just one needs none. */
export function normaliser(type: Type): ((value: Value) => Value) | undefined {
  const element = elementOf(type);
  const normalise = element ? normaliser(element) : (NORMALISERS[type] as (value: Value) => Value);
  if (!normalise) return undefined;
  if (element) return (value) => (value === null ? null : toArray(itemsOf(value as string).map(normalise)));
  return (value) => (value === null ? null : normalise(value));
}

/** Keys are equal exactly for rows that are not distinct at `positions`. `types` are those of the picked columns. */
export function keyMaker(positions: readonly number[], types: readonly Type[]): (row: Row) => Key {
  const normalisers = types.map(normaliser);
  if (positions.length === 0) return () => null;
  if (positions.length === 1) {
    const [[position], [normalise]] = [positions, normalisers];
    return normalise ? (row) => normalise(row[position]) : (row) => row[position];
  }
  return (row) => {
    const key = new Array<Value>(positions.length);
    for (let i = 0; i < key.length; i++) {
      const normalise = normalisers[i];
      key[i] = normalise ? normalise(row[positions[i]]) : row[positions[i]];
    }
    return key;
  };
}
