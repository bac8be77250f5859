/** The aggregators of numbers. All but `count` skip `null` and `undefined`. */
import { MillraceError, show } from '../core/errors.js';
import { aFunction, check } from '../core/options.js';
import { type Aggregator, type Fold, toAggregator } from './aggregator.js';

type MaybeNumber = number | null | undefined;
/** `null` is the result of no numbers at all, which can only happen if some may be missing. */
type NumberOrNull<N> = N extends number ? number : null;

/** Wraps a user's selector so that it gives a number or `null`, or throws. */
export function numberOf<T>(kind: string, select: (record: T) => MaybeNumber): (record: T) => number | null {
  check(kind, 'its argument', select, aFunction);
  return (record) => {
    const value: unknown = select(record);
    if (typeof value === 'number' && !Number.isNaN(value)) return value;
    if (value === null || value === undefined) return null;
    throw new MillraceError('BAD_RECORD', `${kind} needs a number, null or undefined, got ${show(value)}`);
  };
}

/**
 * The number of records.
 *
 * @example
 * keyed.aggregate({ n: count() });
 */
export function count(): Aggregator<unknown, number>;
export function count(...rest: unknown[]): Aggregator<unknown, number> {
  if (rest.length > 0)
    throw new MillraceError('INVALID_OPTION', 'count: takes no argument; filter the stream first');
  return toAggregator<unknown, null, number, number>({
    kind: 'count',
    select: () => null,
    init: () => 0,
    add: (total) => total + 1,
    remove: (total) => total - 1,
    merge: (a, b) => a + b,
    result: (total) => total,
  });
}

/**
 * The sum, which is 0 for no numbers.
 *
 * @example
 * keyed.aggregate({ spent: sum((order) => order.amount) });
 */
export function sum<T>(select: (record: T) => MaybeNumber): Aggregator<T, number> {
  return toAggregator<T, number | null, number, number>({
    kind: 'sum',
    select: numberOf('sum', select),
    init: () => 0,
    add: (total, value) => (value === null ? total : total + value),
    merge: (a, b) => a + b,
    result: (total) => total,
  });
}

function extreme<T, R>(kind: 'min' | 'max', select: (record: T) => MaybeNumber): Aggregator<T, R> {
  const pick = Math[kind];
  const better = (a: number | null, b: number | null): number | null =>
    a === null ? b : b === null ? a : pick(a, b);
  return toAggregator<T, number | null, number | null, R>({
    kind,
    select: numberOf(kind, select),
    init: () => null,
    add: better,
    merge: better,
    result: (best) => best as R,
  });
}

/**
 * The smallest number.
 *
 * @example
 * keyed.aggregate({ coldest: min((reading) => reading.temp) });
 */
export function min<T, N extends MaybeNumber>(select: (record: T) => N): Aggregator<T, NumberOrNull<N>> {
  return extreme('min', select);
}

/**
 * The largest number.
 *
 * @example
 * keyed.aggregate({ strongest: max((quake) => quake.mag) });
 */
export function max<T, N extends MaybeNumber>(select: (record: T) => N): Aggregator<T, NumberOrNull<N>> {
  return extreme('max', select);
}

/**
 * The mean.
 *
 * @example
 * keyed.aggregate({ typical: avg((order) => order.amount) });
 */
export function avg<T, N extends MaybeNumber>(select: (record: T) => N): Aggregator<T, NumberOrNull<N>> {
  return toAggregator<T, number | null, { n: number; total: number }, NumberOrNull<N>>({
    kind: 'avg',
    select: numberOf('avg', select),
    init: () => ({ n: 0, total: 0 }),
    add: (state, value) => (value === null ? state : { n: state.n + 1, total: state.total + value }),
    merge: (a, b) => ({ n: a.n + b.n, total: a.total + b.total }),
    result: ({ n, total }) => (n === 0 ? null : total / n) as NumberOrNull<N>,
  });
}

/** `squares` is the sum of squared distances from the mean, which stays accurate when the mean is large. */
interface Spread {
  readonly n: number;
  readonly mean: number;
  readonly squares: number;
}

function joinSpreads(a: Spread, b: Spread): Spread {
  if (a.n === 0 || b.n === 0) return a.n === 0 ? b : a;
  const n = a.n + b.n;
  const gap = b.mean - a.mean;
  return { n, mean: a.mean + (gap * b.n) / n, squares: a.squares + b.squares + (gap * gap * a.n * b.n) / n };
}

/**
 * The sample standard deviation, as in SQL: `null` for fewer than two numbers.
 *
 * @example
 * keyed.aggregate({ jitter: stddev((ping) => ping.ms) });
 */
export function stddev<T>(select: (record: T) => MaybeNumber): Aggregator<T, number | null> {
  return toAggregator({
    kind: 'stddev',
    select: numberOf('stddev', select),
    init: () => ({ n: 0, mean: 0, squares: 0 }),
    add: (state, value) => (value === null ? state : joinSpreads(state, { n: 1, mean: value, squares: 0 })),
    merge: joinSpreads,
    result: ({ n, squares }) => (n < 2 ? null : Math.sqrt(squares / (n - 1))),
  } satisfies Fold<T, number | null, Spread, number | null>);
}
