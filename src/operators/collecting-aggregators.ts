/** The aggregators that keep records, or values picked from them. */
import { encodeKey, type Key, toKey } from '../core/keys.js';
import { aFunction, anInteger, check } from '../core/options.js';
import { type Aggregator, toAggregator } from './aggregator.js';
import { numberOf } from './numeric-aggregators.js';

interface Timed {
  readonly time: number;
  readonly value: unknown;
}

function selector(kind: string, select: unknown = (record: unknown) => record): (record: unknown) => unknown {
  check(kind, 'its argument', select, aFunction);
  return select as (record: unknown) => unknown;
}

function firstOrLast(kind: 'first' | 'last', select: unknown): Aggregator<unknown, unknown> {
  const choose = (kept: Timed | null, later: Timed | null): Timed | null => {
    if (!kept || !later) return kept ?? later;
    return later.time < kept.time === (kind === 'first') ? later : kept;
  };
  return toAggregator<unknown, unknown, Timed | null, unknown>({
    kind,
    select: selector(kind, select),
    init: () => null,
    add: (kept, value, time) => choose(kept, { time, value }),
    merge: choose,
    result: (kept) => kept?.value,
  });
}

/**
 * The earliest record by event time, then by arrival, or a value picked from it.
 *
 * @example
 * windowed.aggregate({ open: first((trade) => trade.price) });
 */
export function first<T, Value = T>(select?: (record: T) => Value): Aggregator<T, NoInfer<Value>> {
  return firstOrLast('first', select) as Aggregator<T, Value>;
}

/**
 * The latest record by event time, then by arrival, or a value picked from it.
 *
 * @example
 * windowed.aggregate({ close: last((trade) => trade.price) });
 */
export function last<T, Value = T>(select?: (record: T) => Value): Aggregator<T, NoInfer<Value>> {
  return firstOrLast('last', select) as Aggregator<T, Value>;
}

/**
 * All records, or a value picked from each, by event time and then by arrival.
 *
 * @example
 * windowed.aggregate({ pages: toArray((view) => view.url) });
 */
export function toArray<T, Value = T>(select?: (record: T) => Value): Aggregator<T, NoInfer<Value>[]> {
  return toAggregator<T, unknown, Timed[], Value[]>({
    kind: 'toArray',
    select: selector('toArray', select),
    init: () => [],
    add(items, value, time) {
      items.push({ time, value });
      return items;
    },
    merge(items, later) {
      for (const item of later) items.push(item);
      return items;
    },
    result: (items) => items.toSorted((a, b) => a.time - b.time).map((item) => item.value as Value),
  });
}

/**
 * The `k` records with the largest score, largest first. Of equal ones, the first to arrive wins.
 *
 * @example
 * windowed.aggregate({ biggest: topK(3, (order) => order.amount) });
 */
export function topK<T>(k: number, scoreOf: (record: T) => number | null | undefined): Aggregator<T, T[]> {
  check('topK', 'k', k, anInteger(1));
  const score = numberOf('topK', scoreOf);
  type Scored = { readonly score: number; readonly record: T };

  const insert = (best: Scored[], item: Scored | null): Scored[] => {
    if (!item) return best;
    const place = best.findLastIndex((other) => other.score >= item.score) + 1;
    if (place < k) best.splice(place, 0, item);
    if (best.length > k) best.pop();
    return best;
  };
  return toAggregator<T, Scored | null, Scored[], T[]>({
    kind: `topK(${k})`,
    limit: k,
    select(record) {
      const value = score(record);
      return value === null ? null : { score: value, record };
    },
    init: () => [],
    add: insert,
    merge: (best, later) => later.reduce(insert, best),
    result: (best) => best.map((item) => item.record),
  });
}

/**
 * The exact number of different values, compared as keys are. `null` and `undefined` don't count.
 *
 * @example
 * windowed.aggregate({ visitors: countDistinct((view) => view.user) });
 */
export function countDistinct<T>(select: (record: T) => Key | undefined): Aggregator<T, number> {
  check('countDistinct', 'its argument', select, aFunction);
  return toAggregator<T, string | null, Set<string>, number>({
    kind: 'countDistinct',
    select(record) {
      const key = toKey(select(record) ?? null);
      return key === null ? null : encodeKey(key);
    },
    init: () => new Set(),
    add: (seen, value) => (value === null ? seen : seen.add(value)),
    merge(seen, later) {
      for (const value of later) seen.add(value);
      return seen;
    },
    result: (seen) => seen.size,
  });
}
