import { expect, test } from 'vitest';
import { sqlAggregate, toUserFunctions } from '../../../../src/sql/expressions/user-functions.js';
import { parseText } from '../../../../src/sql/values/text.js';
import type { Row, Type } from '../../../../src/sql/values/types.js';
import { Dice, deletes, expectFlatCost, inserts, Trial, textsOf } from './trial.js';
import { ASCENDING, drawCall, queryOf, resultOf } from './window-model.js';

const SEEDS = Number(process.env.SEEDS ?? 44);
const orNull = (dice: Dice, value: number): number | null => (dice.below(5) === 0 ? null : value);

test('window functions equal their naive meaning under inserts, deletes and restarts', () => {
  for (let seed = 0; seed < SEEDS; seed++) {
    const dice = new Dice(seed);
    const sorting = { descending: dice.below(2) === 0, nullsFirst: dice.below(2) === 0 };
    const calls = Array.from({ length: dice.pick([1, 1, 3]) }, () => drawCall(dice, false));
    const text = queryOf(calls, sorting);
    const [trial, spread] = [new Trial(text), dice.pick([5, 40, 100])];
    const table: Row[] = [];
    const make = (): Row => [
      Number(dice.below(8) === 0),
      orNull(dice, dice.below(spread)),
      orNull(dice, dice.below(9)),
    ];
    for (const count of [dice.pick([3, 70]), 1, 2, 1, 8, 1, 3]) {
      const rows = trial.epoch(dice.change(table, count, make, () => true));
      expect(rows, `${seed}: ${text}`).toEqual(textsOf(resultOf(calls, sorting, table)));
      if (dice.below(3) === 0) trial.restart();
    }
    expect(Trial.once(text, table), text).toEqual(trial.epoch([]));
    expect([trial.epoch(deletes(table)), trial.size]).toEqual([[], 0]);
  }
});

test.each([false, true])(
  'a watermark frees rows and changes no result (EMIT ON WINDOW CLOSE: %s)',
  (emitsOnClose) => {
    for (let seed = 0; seed < SEEDS / 2; seed++) {
      const dice = new Dice(seed);
      const calls = Array.from({ length: dice.pick([1, 1, 3]) }, () => drawCall(dice, true));
      const text = queryOf(calls, ASCENDING);
      const trial = new Trial(text, { clock: 'o', emitsOnClose });
      const table: Row[] = [];
      for (let watermark = 0; watermark < 40; ) {
        const make = (): Row => [dice.below(2), watermark + dice.below(8), orNull(dice, dice.below(9))];
        const changes = dice.change(table, dice.below(9), make, (row) => (row[1] as number) >= watermark);
        watermark += dice.below(7);
        const rows = trial.epoch(changes, watermark);
        if (!emitsOnClose)
          expect(rows, `${seed}: ${text}`).toEqual(textsOf(resultOf(calls, ASCENDING, table)));
        else expect(rows.filter((row) => JSON.parse(row)[1] >= watermark)).toEqual([]);
        if (dice.below(4) === 0) trial.restart();
      }
      expect(trial.epoch([], Infinity), `${seed}: ${text}`).toEqual(
        textsOf(resultOf(calls, ASCENDING, table)),
      );
      expect(trial.size).toBe(0);
    }
  },
);

test.each([
  ['sum(v) over (order by o)', [0, 0, 1, 2, 3, 3]],
  ['lead(v) over (order by o)', [0, 0, 0, 1, 2, 2]],
  ['sum(v) over (order by o range between current row and 15 following)', [0, 0, 0, 1, 2, 3]],
  ['sum(v) over (order by o groups between 1 following and 2 following)', [0, 0, 0, 0, 1, 1]],
  ['sum(v) over (order by o session with gap 10)', [0, 0, 0, 1, 2, 2]],
])('a row of %s is given as soon as it has closed', (call, counts) => {
  const trial = new Trial(`select o, ${call} from t`, { clock: 'o', emitsOnClose: true });
  trial.epoch(inserts([10, 20, 30].map((o) => [0, o, 1])));
  expect([5, 10, 11, 26, 45, 46].map((watermark) => trial.epoch([], watermark).length)).toEqual(counts);
});

test('a frame that never closes is refused', () => {
  const text = 'select o, sum(v) over (order by o rows between 1 preceding and unbounded following) from t';
  expect(() => new Trial(text, { clock: 'o', emitsOnClose: true })).toThrow(/never closes is not supported/);
});

test.each([false, true])(
  'state stays small as a watermark moves on (EMIT ON WINDOW CLOSE: %s)',
  (emitsOnClose) => {
    const text =
      'select o, rank() over w, lead(v, 2) over w, max(v) over (w range 9 preceding) from t window w as (order by o)';
    const trial = new Trial(text, { clock: 'o', emitsOnClose });
    for (let start = 0; start < 1000; start += 100)
      Array.from(trial.run(inserts(Array.from({ length: 100 }, (_, i) => [0, start + i, i])), start + 100));
    expect(trial.size).toBeLessThan(8);
  },
);

test('rows leave a RANGE frame by the watermark alone, and a partition expires whole', () => {
  const ranged = new Trial('select sum(v) over (partition by p order by o range 5 preceding) from t', {
    clock: 'o',
  });
  ranged.epoch(inserts([[0, 1, 1]]), 6);
  expect(ranged.size).toBeGreaterThan(0);
  expect([ranged.epoch([], 7), ranged.size]).toEqual([['[1]'], 0]);
  const whole = new Trial('select sum(v) over (partition by p) from t', { clock: 'p' });
  whole.epoch(inserts([[3, 1, 1]]), 3);
  expect([whole.epoch(inserts([[3, 2, 1]]), 4), whole.size]).toEqual([['[2]', '[2]'], 0]);
});

test.each<[Type, string, string[], number[]]>([
  [
    'timestamp',
    "interval '1 month'",
    ['2024-02-28', '2024-02-29 06:00', '2024-03-30 12:00', '2024-03-31'],
    [1, 2, 1, 3],
  ],
  ['date', "interval '36 hours'", ['2024-01-01', '2024-01-02', '2024-01-03', '2024-01-05'], [1, 2, 2, 1]],
  ['interval', "interval '1 day'", ['1 hour', '25 hours', '26 hours', '1 month'], [1, 2, 2, 1]],
  ['numeric', '0.1', ['0.1', '0.2', '0.3', '0.41'], [1, 2, 2, 1]],
  ['float8', '1', ['-Infinity', '1', '2', 'Infinity', 'NaN'], [1, 1, 2, 1, 1]],
  ['int8', '2', ['-9223372036854775808', '-9223372036854775807', '-9223372036854775804'], [1, 2, 1]],
])('RANGE goes by the arithmetic of %s', (type, offset, texts, counts) => {
  const text = `select v, count(*) over (order by o range ${offset} preceding) from t`;
  const rows = texts.map((each, i): Row => [0, parseText(type, each), i]);
  const trial = new Trial(text, { type });
  for (const row of rows.toReversed()) trial.epoch([[row, 1]]);
  expect(trial.epoch([])).toEqual(textsOf(counts.map((count, i) => [i, count])));
  expect(Trial.once(text, rows, { type })).toEqual(trial.epoch([]));
});

test.each([true, false])(
  'only the frames with a row that fails are left out (reversible: %s)',
  (isReversible) => {
    const total = sqlAggregate({
      args: ['int'],
      returns: 'int',
      init: () => ({ sum: 0 }),
      add: (state, value) => (value < 0 ? expect.fail('negative') : { sum: state.sum + value }),
      ...(isReversible && { remove: (state, value) => ({ sum: state.sum - value }) }),
      result: ({ sum }) => sum,
    });
    const functions = toUserFunctions({ total });
    const trial = new Trial('select o, total(v) over (order by o rows 1 preceding) from t', { functions });
    const rows = [1, -1, 2, 3].map((v, o): Row => [0, o, v]);
    expect(trial.epoch(inserts(rows))).toEqual(['[0,1]', '[3,5]']);
    expect(trial.rejected).toEqual(new Array(2).fill(expect.stringContaining('negative')));
    expect(trial.epoch(deletes([rows[1]]))).toEqual(['[0,1]', '[2,3]', '[3,5]']);
  },
);

test('one change in a large partition costs its neighbourhood, or the rows after it', () => {
  const rowAt = (i: number): Row => [0, 2 * i, i % 7];
  const bounded =
    'lag(v, 2) over w, min(v) over (w rows between 3 preceding and 3 following), sum(v) over (w range 9 preceding)';
  const running = 'rank() over w, sum(v) over w, first_value(v) over w';
  const text = (calls: string): string => `select o, ${calls} from t window w as (order by o)`;
  expectFlatCost(text(bounded), rowAt, (size) => [
    [[0, size + 1, 9], 1],
    [rowAt(70), -1],
  ]);
  expectFlatCost(text(running), rowAt, (size) => [[rowAt(size), 1]]);
  expectFlatCost('select row_number() over () from t', rowAt, (size) => [[rowAt(size), 1]]);
});
