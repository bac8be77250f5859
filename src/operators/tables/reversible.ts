/** Aggregators as a table's groups need them: a row can leave as well as enter. */
import type { Key } from '../../core/keys.js';
import { SortedLists } from '../../state/sorted-lists.js';
import type { Fold } from '../aggregator.js';
import type { OperatorContext } from '../operator.js';
import { type Exact, plus, times, toExact, toNumber, ZERO } from './exact.js';
import { rankOf } from './top.js';

export interface Reversible<Value = unknown, State = unknown> {
  init(): State;
  /** `value` is what the aggregator selected from the row `member`, which enters (1) or leaves (-1). */
  change(state: State, value: Value, weight: 1 | -1, group: Key, member: Key): State;
  result(state: State, group: Key): unknown;
}

/** `open` gives lists that are the aggregator's own, one for each group. */
type Maker = (fold: Fold, open: <V>() => SortedLists<V>) => Reversible;

/** Infinities are counted apart, because they could not be taken out of a total again. */
interface Moments {
  n: number;
  above: number;
  below: number;
  total: Exact;
  squares: Exact;
}

function moments(
  result: (state: Moments) => number | null,
  needsSquares = false,
): Reversible<number | null, Moments> {
  return {
    init: () => ({ n: 0, above: 0, below: 0, total: ZERO, squares: ZERO }),
    change(state, value, weight) {
      if (value === null) return state;
      state.n += weight;
      if (!Number.isFinite(value)) state[value > 0 ? 'above' : 'below'] += weight;
      else {
        const signed = toExact(value * weight);
        state.total = plus(state.total, signed);
        if (needsSquares) state.squares = plus(state.squares, times(signed, toExact(value)));
      }
      return state;
    },
    result,
  };
}

function totalOf({ above, below, total }: Moments, divisor: number): number {
  return above + below === 0 ? toNumber(total, divisor) : (above && Infinity) - (below && Infinity);
}

function deviationOf({ n, above, below, total, squares }: Moments): number | null {
  if (n < 2) return null;
  if (above + below > 0) return Number.NaN;
  const spread = plus(times(toExact(n), squares), times(toExact(-1), times(total, total)));
  return Math.sqrt(toNumber(spread, n * (n - 1)));
}

/** Counts how often each value is there. The state is the number of different ones. */
function tally(
  counts: SortedLists<number>,
  result: (different: number, group: Key) => unknown,
): Reversible<Key, number> {
  return {
    init: () => 0,
    change(different, value, weight, group) {
      if (value === null) return different;
      const before = counts.get(group, value) ?? 0;
      if (before + weight === 0) counts.delete(group, value);
      else counts.set(group, value, before + weight);
      return before === 0 || before + weight === 0 ? different + weight : different;
    },
    result,
  };
}

function extreme(counts: SortedLists<number>, direction: 'ascending' | 'descending'): Reversible {
  return tally(counts, (_, group) => {
    const [first] = counts[direction](group);
    return first ? first[0] : null;
  });
}

/** Keeps an item for each row, at the place that `entryOf` gives, and gives the first `limit`. */
function listing<Value>(
  items: SortedLists<unknown>,
  limit: number,
  entryOf: (value: Value, member: Key) => readonly [place: Key, item: unknown] | null,
): Reversible<Value, null> {
  return {
    init: () => null,
    change(_, value, weight, group, member) {
      const entry = entryOf(value, member);
      if (entry && weight > 0) items.set(group, ...entry);
      else if (entry) items.delete(group, entry[0]);
      return null;
    },
    result(_, group) {
      const first: unknown[] = [];
      for (const [, item] of items.ascending(group)) if (first.push(item) === limit) break;
      return first;
    },
  };
}

const withRemove: Maker = (fold) => ({
  init: () => fold.init(),
  change: (state, value, weight) => (weight > 0 ? fold.add(state, value, 0) : fold.remove?.(state, value)),
  result: (state) => fold.result(state),
});

/** The built-in aggregators whose usual state has forgotten too much for a row to be taken out. */
const BUILT_IN: Readonly<Record<string, Maker>> = {
  sum: () => moments((state) => totalOf(state, 1)),
  avg: () => moments((state) => (state.n === 0 ? null : totalOf(state, state.n))),
  stddev: () => moments(deviationOf, true),
  min: (_, open) => extreme(open(), 'ascending'),
  max: (_, open) => extreme(open(), 'descending'),
  countDistinct: (_, open) => tally(open(), (different) => different),
  toArray: (_, open) => listing(open(), Infinity, (value, member) => [member, value]),
  topK: ({ limit }, open) =>
    listing<{ score: number; record: unknown } | null>(
      open(),
      limit as number,
      (scored, member) => scored && [rankOf(scored.score, member), scored.record],
    ),
};

function makerOf(fold: Fold): Maker | undefined {
  return fold.remove ? withRemove : BUILT_IN[fold.kind.split('(')[0]];
}

export function isReversible(fold: Fold): boolean {
  return makerOf(fold) !== undefined;
}

/** `place` is the aggregator's number among those of its call, which names its store. */
export function toReversible(fold: Fold, place: number, context: OperatorContext): Reversible {
  return (makerOf(fold) as Maker)(fold, () => new SortedLists(context.store(1, `values-${place}`)));
}
