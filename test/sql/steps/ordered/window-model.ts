/** Random calls of OVER, each with its meaning spelled out naively. Rows are `[p, o, v]`. */
import type { Row, Value } from '../../../../src/sql/values/types.js';
import type { Dice } from './trial.js';

export interface Sorting {
  readonly descending: boolean;
  readonly nullsFirst: boolean;
}

export const ASCENDING: Sorting = { descending: false, nullsFirst: false };

export const sortingText = ({ descending, nullsFirst }: Sorting): string =>
  `o ${descending ? 'desc' : 'asc'} nulls ${nullsFirst ? 'first' : 'last'}`;

const FAR = 1e9;

/** Where a row is along the order. */
export function placeOf(row: Row, { descending, nullsFirst }: Sorting): number {
  return row[1] === null ? (nullsFirst ? -FAR : FAR) : (descending ? -1 : 1) * (row[1] as number);
}

/** Each partition, sorted. */
export function partitionsOf(rows: readonly Row[], sorting: Sorting): Row[][] {
  const sorted = rows.toSorted(
    (a, b) => placeOf(a, sorting) - placeOf(b, sorting) || Number(a[2] ?? FAR) - Number(b[2] ?? FAR),
  );
  return [...new Set(rows.map(([p]) => p))].map((p) => sorted.filter((row) => row[0] === p));
}

export interface Partition {
  readonly values: readonly (number | null)[];
  readonly places: readonly number[];
  /** The number of each row's group of peers. */
  readonly groups: readonly number[];
}

export interface Call {
  readonly text: string;
  readonly frame: string;
  valueAt(partition: Partition, i: number): Value;
}

interface Frame {
  readonly text: string;
  has(partition: Partition, i: number, j: number): boolean;
}

function drawFrame(dice: Dice, closes: boolean): Frame {
  if (dice.below(8) === 0) {
    const gap = 1 + dice.below(3);
    const hasGap = (places: readonly number[]) =>
      places.some((place, k) => k > 0 && place - places[k - 1] >= gap);
    return {
      text: `session with gap ${gap}`,
      has: ({ places }, i, j) => !hasGap(places.slice(Math.min(i, j), Math.max(i, j) + 1)),
    };
  }
  const unit = dice.pick(['rows', 'range', 'groups']);
  const sides = [dice.below(3) - 1, dice.below(3) - 1].sort((a, b) => a - b);
  const sizes = [dice.below(3) === 0, !closes && dice.below(6) === 0].map((isUnbounded) =>
    isUnbounded ? Infinity : dice.below(4),
  );
  const [start, end] = sides.map((side, k) =>
    sizes[k] === Infinity ? (2 * k - 1) * Infinity : side * sizes[k],
  );
  const [from, to] = sides.map((side, k) => {
    if (sizes[k] === Infinity) return k === 0 ? 'unbounded preceding' : 'unbounded following';
    return side === 0 ? 'current row' : `${sizes[k]} ${side < 0 ? 'preceding' : 'following'}`;
  });
  const exclude = dice.pick(['no others', 'no others', 'current row', 'group', 'ties']);
  return {
    text: `${unit} between ${from} and ${to} exclude ${exclude}`,
    has({ places, groups }, i, j) {
      const distance =
        unit === 'rows' ? j - i : unit === 'range' ? places[j] - places[i] : groups[j] - groups[i];
      const isExcluded =
        i === j ? /current|group/.test(exclude) : places[i] === places[j] && /group|ties/.test(exclude);
      // No offset leads away from NULL.
      const isStuck = unit === 'range' && Math.abs(places[i]) === FAR;
      const [low, high] = [start, end].map((edge) => (isStuck && Number.isFinite(edge) ? 0 : edge));
      return distance >= low && distance <= high && !isExcluded;
    },
  };
}

type Values = readonly (number | null)[];
const present = (values: Values): number[] => values.filter((value) => value !== null);
const orNull = (values: Values, fold: (values: number[]) => Value): Value =>
  present(values).length > 0 ? fold(present(values)) : null;

const FRAMED: Record<string, (values: Values) => Value | undefined> = {
  'count(*)': (values) => values.length,
  'count(v) filter (where v > 3)': (values) => present(values).filter((value) => value > 3).length,
  'sum(v)': (values) => orNull(values, (some) => some.reduce((a, b) => a + b)),
  'min(v)': (values) => orNull(values, (some) => Math.min(...some)),
  'max(v)': (values) => orNull(values, (some) => Math.max(...some)),
  "string_agg(v::text, '-')": (values) => orNull(values, (some) => some.join('-')),
  'first_value(v)': (values) => values[0],
  'last_value(v)': (values) => values.at(-1),
  'nth_value(v, 3)': (values) => values[2],
  'first_value(v ignore nulls)': (values) => present(values)[0],
  'last_value(v ignore nulls)': (values) => present(values).at(-1),
  'nth_value(v, 2 ignore nulls)': (values) => present(values)[1],
};

const RANKS: Record<string, Call['valueAt']> = {
  'row_number()': (_, i) => i + 1,
  'rank()': ({ places }, i) => places.indexOf(places[i]) + 1,
  'dense_rank()': ({ groups }, i) => groups[i] + 1,
};

const SHARES: Record<string, Call['valueAt']> = {
  'percent_rank()': ({ places }, i) => places.indexOf(places[i]) / (places.length - 1 || 1),
  'cume_dist()': ({ places }, i) => (places.lastIndexOf(places[i]) + 1) / places.length,
  'ntile(4)': ({ places }, i) => places.map((_, k) => (k % 4) + 1).sort()[i],
};

function drawShift(dice: Dice): Call {
  const [name, count, ignores] = [dice.pick(['lag', 'lead']), dice.below(6) - 2, dice.below(2) === 0];
  const shift = name === 'lag' ? -count : count;
  return {
    text: `${name}(v, ${count}, -1${ignores ? ' ignore nulls' : ''})`,
    frame: '',
    valueAt({ values }, i) {
      const others = shift < 0 ? values.slice(0, i).reverse() : values.slice(i + 1);
      const found = shift === 0 ? values[i] : (ignores ? present(others) : others)[Math.abs(shift) - 1];
      return found === undefined ? -1 : found;
    },
  };
}

/** If it `closes`, it does not look to the end of the partition. */
export function drawCall(dice: Dice, closes: boolean): Call {
  const kind = dice.below(8);
  if (kind === 0) return drawShift(dice);
  if (kind === 1) {
    const [text, valueAt] = dice.pick(Object.entries(closes ? RANKS : { ...RANKS, ...SHARES }));
    return { text, frame: '', valueAt };
  }
  const [frame, [text, fold]] = [drawFrame(dice, closes), dice.pick(Object.entries(FRAMED))];
  return {
    text,
    frame: frame.text,
    valueAt: (partition, i) => fold(partition.values.filter((_, j) => frame.has(partition, i, j))) ?? null,
  };
}

export function queryOf(calls: readonly Call[], sorting: Sorting): string {
  const overs = calls.map(
    ({ text, frame }) => `${text} over (partition by p order by ${sortingText(sorting)} ${frame})`,
  );
  return `select p, o, v, ${overs.join(', ')} from t`;
}

export function resultOf(calls: readonly Call[], sorting: Sorting, table: readonly Row[]): Row[] {
  return partitionsOf(table, sorting).flatMap((rows) => {
    const places = rows.map((row) => placeOf(row, sorting));
    const distinct = [...new Set(places)];
    const groups = places.map((place) => distinct.indexOf(place));
    const partition = { values: rows.map((row) => row[2] as number | null), places, groups };
    return rows.map((row, i) => [...row, ...calls.map((call) => call.valueAt(partition, i))]);
  });
}
