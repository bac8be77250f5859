/** Compares a plan's steps with a naive model, under seeded random changes. */
import { expect } from 'vitest';
import type { UserFunctions } from '../../../src/sql/expressions/environment.js';
import type { Column } from '../../../src/sql/expressions/expression.js';
import type { Bound } from '../../../src/sql/plan/bound.js';
import type { Plan, Scan } from '../../../src/sql/plan/plan.js';
import { nodesOf } from '../../../src/sql/plan/shape.js';
import type { Row, Type } from '../../../src/sql/values/types.js';
import { bagOf, type Change, linesOf, Rig } from './rig.js';

export const CLOCK: Bound = { kind: 'clock', clock: 'clock' };

export class Dice {
  constructor(private state: number) {}

  below(limit: number): number {
    this.state = (Math.imul(this.state, 1_664_525) + 1_013_904_223) >>> 0;
    return Math.floor((this.state / 2 ** 32) * limit);
  }

  pick<T>(items: readonly T[]): T {
    return items[this.below(items.length)];
  }

  shuffled<T>(items: readonly T[]): T[] {
    const ranked = items.map((item) => ({ item, rank: this.below(2 ** 30) }));
    return ranked.sort((a, b) => a.rank - b.rank).map(({ item }) => item);
  }
}

export function scanOf(relation: number, types: readonly Type[], isAppendOnly = false): Scan {
  const columns = types.map((type, i): Column => ({ id: relation * 100 + i, name: `c${i}`, type }));
  const picks = [...types.keys()];
  return { kind: 'scan', relation, name: 't', columns, picks, isAppendOnly, key: undefined, bounds: [] };
}

export interface Trial {
  /** Its scans are of the relations 0, 1 and so on. */
  readonly plan: Plan;
  model(tables: readonly (readonly Row[])[], clock: number): Row[];
  /** With a `time`, the value there must not be below `clock`. */
  draw(dice: Dice, relation: number, clock: number): Row;
  /** The position of a column that the clock bounds, in every relation. All state must then expire. */
  readonly time?: number | undefined;
  /** The entries that are left when all rows have gone. */
  readonly lasting?: number;
  readonly functions?: UserFunctions;
  readonly epochs?: number;
  /** Of an epoch, at most. */
  readonly changes?: number;
}

export function runTrial(trial: Trial, seed = 1): void {
  const { plan, time, functions, epochs = 20, changes: most = 8 } = trial;
  const dice = new Dice(seed);
  const scans = nodesOf(plan).filter((node) => node.kind === 'scan');
  const tables: Row[][] = scans.map(() => []);
  const rig = new Rig(plan, { functions });
  let clock = 0;
  const check = ({ result }: Rig, when: string): void =>
    expect(linesOf(result), `seed ${seed}, ${when}`).toBe(linesOf(bagOf(trial.model(tables, clock))));
  const asChanges = (weight: number): Change[] =>
    tables.flatMap((rows, relation) => rows.map((row): Change => [relation, row, weight]));

  for (let epoch = 0; epoch < epochs; epoch++) {
    const changes: Change[] = [];
    for (let count = dice.below(most + 1); count > 0; count--) {
      const { relation, isAppendOnly } = dice.pick(scans);
      const rows = tables[relation];
      // Tables grow and shrink by turns, so that keys come and go.
      if (isAppendOnly || dice.below(10) >= (epoch % 10 < 6 ? 3 : 8)) {
        const [row, weight] = [trial.draw(dice, relation, clock), dice.pick([1, 1, 1, 2])];
        for (let i = 0; i < weight; i++) rows.push(row);
        changes.push([relation, row, weight]);
      } else {
        const open = rows.filter((row) => time === undefined || Number(row[time]) >= clock);
        if (open.length > 0) changes.push([relation, rows.splice(rows.indexOf(dice.pick(open)), 1)[0], -1]);
      }
    }
    clock += time === undefined ? 0 : dice.below(3);
    rig.epoch(dice.shuffled(changes), clock);
    check(rig, `epoch ${epoch}`);
    if (dice.below(10) === 0) rig.restart();
  }
  expect(rig.epoch([], clock)).toEqual([]);

  const once = new Rig(plan, { functions, runsOnce: true });
  once.epoch(dice.shuffled(asChanges(1)), clock);
  // A query that is read once ends at the first row that is rejected.
  if (once.rejected.length === 0) check(once, 'read once');

  if (time !== undefined) {
    clock += 1000;
    rig.epoch([], clock);
  } else if (scans.some(({ isAppendOnly }) => isAppendOnly)) return;
  else {
    rig.epoch(dice.shuffled(asChanges(-1)), clock);
    for (const rows of tables) rows.length = 0;
  }
  check(rig, 'at the end');
  rig.restart();
  expect(rig.entries).toBe(trial.lasting ?? 0);
}
