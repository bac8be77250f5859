/** The aggregates of WITHIN GROUP. They must be given their rows in order. */
import { SqlError } from '../errors.js';
import { itemsOf, toArray } from '../values/array.js';
import { comparator } from '../values/order.js';
import type { Type, TypedValue, Value } from '../values/types.js';
import { scalar } from './scalar.js';
import type { Tally } from './tally.js';

/** Values in order. `ends[i]` is how many rows there are up to the last with `values[i]`. */
interface Runs {
  readonly values: Value[];
  readonly ends: number[];
}

function overRuns(position: number, type: Type, finish: (runs: Runs) => Value): Tally {
  const compare = comparator(type);
  return {
    blank: [null],
    isReversible: false,
    showsOrder: true,
    add(cells, at, row, weight) {
      const value = row[position];
      if (value === null) return;
      cells[at] ??= { values: [], ends: [] };
      const { values, ends } = cells[at] as Runs;
      const last = values.length - 1;
      if (last >= 0 && compare(values[last], value) === 0) ends[last] += weight;
      else {
        values.push(value);
        ends.push((ends[last] ?? 0) + weight);
      }
    },
    result: (cells, at) => (cells[at] === null ? null : finish(cells[at] as Runs)),
  };
}

/** Of values that are equally common, the first. */
export function mode(position: number, type: Type): Tally {
  return overRuns(position, type, ({ values, ends }) => {
    const lengthOf = (i: number): number => ends[i] - (i > 0 ? ends[i - 1] : 0);
    let best = 0;
    for (let i = 1; i < values.length; i++) if (lengthOf(i) > lengthOf(best)) best = i;
    return values[best];
  });
}

/** `fractions` is a float8, or an array of them. */
export function percentile(
  position: number,
  type: Type,
  fractions: TypedValue,
  isContinuous: boolean,
): Tally {
  const between = isContinuous ? interpolation(type) : undefined;
  function pick({ values, ends }: Runs, fraction: number | null): Value {
    if (fraction === null) return null;
    if (!(fraction >= 0 && fraction <= 1))
      throw new SqlError('numeric_value_out_of_range', `percentile value ${fraction} is not between 0 and 1`);
    const count = ends[ends.length - 1];
    const valueAt = (rank: number): Value => values[ends.findIndex((end) => end > rank)];
    if (!between) return valueAt(Math.ceil(fraction * count) - 1);
    const rank = fraction * (count - 1);
    const below = Math.floor(rank);
    return rank === below ? valueAt(below) : between(valueAt(below), valueAt(below + 1), rank - below);
  }
  return overRuns(position, type, (runs) => {
    const { type, value } = fractions;
    if (type === 'float8' || value === null) return pick(runs, value as number | null);
    return toArray(itemsOf(value as string).map((fraction) => pick(runs, fraction as number | null)));
  });
}

function interpolation(type: Type): (low: Value, high: Value, share: number) => Value {
  if (type === 'float8') return (low, high, share) => Number(low) + share * (Number(high) - Number(low));
  const [add, subtract, multiply] = [
    scalar('+', type, type),
    scalar('-', type, type),
    scalar('*', type, 'float8'),
  ];
  return (low, high, share) => add([multiply([subtract([high, low]), share]), low]);
}
