import { expect, test } from 'vitest';
import type { SetOperation } from '../../../src/sql/plan/plan.js';
import type { Row, Type } from '../../../src/sql/values/types.js';
import { Rig } from './rig.js';
import { CLOCK, runTrial, scanOf } from './trial.js';

function planOf(operation: SetOperation['operation'], all: boolean, types: Type[]): SetOperation {
  const [left, right, { columns }] = [0, 1, 2].map((relation) => scanOf(relation, types));
  return { kind: 'set-operation', operation, all, left, right, columns };
}

test.each([
  ['intersect', true],
  ['intersect', false],
  ['except', true],
  ['except', false],
] as const)('%s (all: %s) equals striking rows off a list', (operation, all) => {
  const plan = planOf(operation, all, ['int4', 'varchar']);
  function model(tables: readonly (readonly Row[])[]): Row[] {
    const texts = tables.map((rows) => rows.map((row) => JSON.stringify(row)));
    const [lefts, rights] = all ? texts : texts.map((each) => [...new Set(each)]);
    const strike = (text: string): boolean =>
      rights.includes(text) && !!rights.splice(rights.indexOf(text), 1);
    return lefts
      .filter((text) => strike(text) === (operation === 'intersect'))
      .map((text) => JSON.parse(text));
  }
  runTrial({ plan, model, draw: (dice) => [dice.pick([1, 2, null]), dice.pick(['a', null])] });
  runTrial({
    plan: { ...plan, expiry: { column: plan.columns[0], bound: CLOCK } },
    model,
    draw: (dice, _, clock) => [clock + dice.below(3), dice.pick(['a', null])],
    time: 0,
  });
});

test('equal values cancel however they are spelled, and a row goes as it came', () => {
  const rig = new Rig(planOf('except', false, ['numeric']));
  rig.epoch([[1, ['1'], 1]]);
  expect(rig.epoch([[0, ['1.0'], 1]])).toEqual([]);
  expect(rig.epoch([[1, ['1'], -1]])).toEqual([['"1.0"', 1]]);
  expect(rig.epoch([[1, ['1.00'], 1]])).toEqual([['"1.0"', -1]]);
});
