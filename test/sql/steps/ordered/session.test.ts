import { expect, test } from 'vitest';
import type { Row } from '../../../../src/sql/values/types.js';
import { Dice, deletes, expectFlatCost, inserts, Trial, textsOf } from './trial.js';

const SEEDS = Number(process.env.SEEDS ?? 14);
const sessionsOf = (gap: number): string =>
  `select p, o, v, window_start, window_end from session(t partition by p, o, ${gap})`;

function labelled(table: readonly Row[], gap: number): Row[] {
  const timed = table.filter((row) => row[1] !== null);
  return timed.map((row) => {
    const times = timed.filter(([p]) => p === row[0]).map(([, o]) => o as number);
    const edge = (from: number, side: number): number => {
      const next = times.find((time) => side * (time - from) > 0 && side * (time - from) < gap);
      return next === undefined ? from : edge(next, side);
    };
    return [...row, edge(row[1] as number, -1), edge(row[1] as number, 1) + gap];
  });
}

test('sessions merge and split as rows come and go', () => {
  for (let seed = 0; seed < SEEDS; seed++) {
    const dice = new Dice(seed);
    const gap = dice.pick([1, 3, 8]);
    const trial = new Trial(sessionsOf(gap));
    const table: Row[] = [];
    const make = (): Row => [dice.below(2), dice.below(20) ? dice.below(60) : null, dice.below(2)];
    for (let epoch = 0; epoch < 10; epoch++) {
      const changes = dice.change(table, dice.pick([1, 3, 20]), make, () => true);
      if (dice.below(3) === 0) changes.push(...deletes(table.splice(0, dice.below(20))));
      expect(trial.epoch(changes), `${seed}`).toEqual(textsOf(labelled(table, gap)));
      if (dice.below(4) === 0) trial.restart();
    }
    expect(Trial.once(sessionsOf(gap), table)).toEqual(textsOf(labelled(table, gap)));
    expect([trial.epoch(deletes(table)), trial.size]).toEqual([[], 0]);
  }
});

test.each([false, true])('closed sessions are freed (EMIT ON WINDOW CLOSE: %s)', (emitsOnClose) => {
  for (let seed = 0; seed < SEEDS / 2; seed++) {
    const dice = new Dice(seed);
    const trial = new Trial(sessionsOf(3), { clock: 'o', emitsOnClose });
    const table: Row[] = [];
    for (let watermark = 0; watermark < 40; ) {
      const make = (): Row => [dice.below(2), watermark + dice.below(10), dice.below(2)];
      const changes = dice.change(table, dice.below(6), make, (row) => (row[1] as number) >= watermark);
      watermark += dice.below(7);
      const shown = labelled(table, 3).filter((row) => !emitsOnClose || (row[4] as number) < watermark);
      expect(trial.epoch(changes, watermark), `${seed}`).toEqual(textsOf(shown));
      if (dice.below(4) === 0) trial.restart();
    }
    expect([trial.epoch([], 100), trial.size]).toEqual([textsOf(labelled(table, 3)), 0]);
  }
});

test('a change inside a long session costs the same whatever its length', () => {
  expectFlatCost(
    sessionsOf(5),
    (i) => [0, i, 0],
    () => [
      [[0, 500, 1], 1],
      [[0, 700, 0], -1],
    ],
  );
});

test('closing saves what was due, and not what is held', () => {
  const trial = new Trial('select o, v from t', { clock: 'o', emitsOnClose: true });
  trial.epoch(inserts(Array.from({ length: 2000 }, (_, i) => [0, i, 0])));
  expect(trial.cost([], 10).bytes).toBeLessThan(1000);
  expect(trial.size).toBe(1990);
});
