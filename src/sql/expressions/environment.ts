import type { Type, Value } from '../values/types.js';

/** A user's scalar function, wrapped so that it takes and gives values as SQL holds them. */
export interface UserScalar {
  readonly kind: 'scalar';
  readonly args: readonly Type[];
  readonly returns: Type;
  run(...values: Value[]): Value;
}

/** The same for an aggregate. Its state is plain data. Without `remove`, a group that loses a row is added up again. */
export interface UserAggregate {
  readonly kind: 'aggregate';
  readonly args: readonly Type[];
  readonly returns: Type;
  init(): unknown;
  add(state: unknown, values: readonly Value[]): unknown;
  remove?(state: unknown, values: readonly Value[]): unknown;
  result(state: unknown): Value;
}

/** By name, in lower case. */
export type UserFunctions = ReadonlyMap<string, UserScalar | UserAggregate>;

/** What compiled code needs that a plan can't hold. */
export interface Environment {
  readonly functions: UserFunctions;
  /** What `now()` gives in one statement, in microseconds. In a view there is none, and it reads the clock. */
  readonly statementTime?: number;
}
