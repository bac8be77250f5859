/** How a system relation is declared: the things that it lists, and for each column a type and how to get its value. */
import { toArray } from '../values/array.js';
import type { Field, Row, ScalarType, Type, Value } from '../values/types.js';
import type { Objects } from './objects.js';

export interface Virtual {
  readonly columns: readonly Field[];
  rows(objects: Objects): Row[];
}

interface VirtualColumn<T> {
  readonly type: Type;
  get(item: T, objects: Objects): Value;
}

/** What makes a column, from a value that all rows share or from a function. With neither, it is NULL. */
type Maker<V> = <T>(from?: V | ((item: T, objects: Objects) => V | null | undefined)) => VirtualColumn<T>;

function maker<V>(type: Type, toValue: (value: V) => Value): Maker<V> {
  return (from) => ({
    type,
    get(item, objects) {
      const value = from instanceof Function ? from(item, objects) : from;
      return value === undefined || value === null ? null : toValue(value as V);
    },
  });
}

const scalar = <V extends Value>(type: ScalarType): Maker<V> => maker(type, (value) => value);
const array = <V extends Value>(type: ScalarType): Maker<V[]> => maker(`${type}[]`, toArray);

/** An OID is an int4 here, and a name or a "char" is a varchar. */
export const int = scalar<number>('int4');
export const small = scalar<number>('int2');
export const real = scalar<number>('float4');
export const text = scalar<string>('varchar');
export const bool = scalar<boolean>('boolean');
export const time = scalar<number>('timestamptz');
export const ints = array<number>('int4');
export const smalls = array<number>('int2');
export const texts = array<string>('varchar');

export function virtual<T>(
  list: (objects: Objects) => Iterable<T>,
  columns: Readonly<Record<string, VirtualColumn<NoInfer<T>>>>,
): Virtual {
  const all = Object.values(columns);
  return {
    columns: Object.entries(columns).map(([name, { type }]) => ({ name, type })),
    rows: (objects) => Array.from(list(objects), (item) => all.map((column) => column.get(item, objects))),
  };
}

/** For what this database never has. Each type is given the names of its columns. */
export function empty(names: Readonly<Partial<Record<Type, string>>>): Virtual {
  const columns = Object.entries(names).flatMap(([type, all]) =>
    all.split(' ').map((name) => ({ name, type: type as Type })),
  );
  return { columns, rows: () => [] };
}
