import { copyState } from '../core/copy.js';
import { aFunction, anObject, check, checkOptions } from '../core/options.js';
import { synchronous } from './synchronous.js';

/**
 * An aggregator from the inside. `select` runs where the record is, so only what it picks has to
 * cross threads. In a built-in one, `select` is the only part that can throw.
 */
export interface Fold<T = unknown, Value = unknown, State = unknown, R = unknown> {
  readonly kind: string;
  /** The `k` of `topK`. */
  readonly limit?: number;
  select(record: T): Value;
  init(): State;
  add(state: State, value: Value, time: number): State;
  /** `later` holds records that arrived after those in `state`. It is not used again. */
  merge?(state: State, later: State): State;
  /** Undoes the `add` of a value. Built-in ones that lack it have a form for tables in tables/reversible.ts. */
  remove?(state: State, value: Value): State;
  /** Shares nothing with `state` that `add` or `merge` might change. */
  result(state: State): R;
}

export const FOLD: unique symbol = Symbol.for('millrace.fold');

/** Sums up records of type `T` as a value of type `R`, for `aggregate`. */
export interface Aggregator<in T, out R> {
  readonly [FOLD]: { readonly select: (record: T) => unknown; result(state: never): R };
}

export function toAggregator<T, Value, State, R>(fold: Fold<T, Value, State, R>): Aggregator<T, R> {
  return { [FOLD]: fold };
}

/** What `aggregator()` takes. A function that changes the state in place may return nothing. */
export interface AggregatorDefinition<T, State, R> {
  init(): State;
  add(state: State, record: T): NoInfer<State> | void;
  /** Default: the state itself. */
  result?(state: State): R;
  /** Joins two states, the earlier first. With it, records are combined before they cross threads. */
  merge?(state: State, later: State): NoInfer<State> | void;
  /** Undoes `add`. An `aggregate` of a table needs it, since rows can leave. */
  remove?(state: State, record: T): NoInfer<State> | void;
}

/**
 * Defines an aggregator of your own.
 *
 * @example
 * const product = aggregator({
 *   init: () => 1,
 *   add: (total, factor: number) => total * factor,
 *   merge: (a, b) => a * b,
 *   result: (total) => total,
 * });
 */
export function aggregator<T, State, R = State>(
  definition: AggregatorDefinition<T, State, R>,
): Aggregator<T, R> {
  check('aggregator', 'its argument', definition, anObject);
  const rules = { init: aFunction, add: aFunction, result: aFunction, merge: aFunction, remove: aFunction };
  checkOptions('aggregator', definition, rules);
  check('aggregator', 'init', definition.init, aFunction);
  check('aggregator', 'add', definition.add, aFunction);

  const next = (state: State, returned: State | void): State =>
    returned === undefined ? state : synchronous(returned);
  return toAggregator<T, T, State, R>({
    kind: 'custom',
    select: (record) => record,
    init: () => copyState(definition.init()),
    add: (state, record) => next(state, definition.add(state, record)),
    merge: definition.merge && ((state, later) => next(state, definition.merge?.(state, later))),
    remove: definition.remove && ((state, record) => next(state, definition.remove?.(state, record))),
    result: (state) => copyState(definition.result ? definition.result(state) : (state as unknown as R)),
  });
}
