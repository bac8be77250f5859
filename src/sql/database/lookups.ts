/** Spares a query the scan of a relation whose whole key it names. */

import { conjunctsOf, type Expression, literal } from '../expressions/expression.js';
import type { Filter, Plan, Scan } from '../plan/plan.js';
import { inputsOf, withInputs } from '../plan/shape.js';
import { NetRows } from '../steps/net-rows.js';
import type { Row, Value } from '../values/types.js';
import { INTEGERS } from '../values/types.js';
import type { Scene } from './statement.js';

/** More combinations of keys than this are left to the scan. */
const MAX_LOOKUPS = 100_000;

/** Puts the rows with those keys in the place of each such scan. The filter stays. */
export function withLookups(root: Plan, scene: Scene): Plan {
  const shared = new Map<number, Plan>();
  const visit = (plan: Plan): Plan => {
    if (plan.kind === 'shared') {
      if (!shared.has(plan.id)) shared.set(plan.id, visit(plan.input));
      return { ...plan, input: shared.get(plan.id) as Plan };
    }
    const found = plan.kind === 'filter' && plan.input.kind === 'scan' && lookUp(plan, plan.input, scene);
    return withInputs(plan, found ? [found] : inputsOf(plan).map(visit));
  };
  return visit(root);
}

function lookUp({ condition }: Filter, scan: Scan, { engine }: Scene): Plan | undefined {
  const { key, columns, picks, relation } = scan;
  if (!key || relation < 0) return undefined;
  let keys: Value[][] = [[]];
  for (const place of key) {
    const id = columns[picks.indexOf(place)]?.id;
    const choices = conjunctsOf(condition)
      .map((conjunct) => valuesAllowed(conjunct, id))
      .find((values) => values !== undefined);
    if (!choices || keys.length * choices.length > MAX_LOOKUPS) return undefined;
    keys = keys.flatMap((start) => choices.map((value) => [...start, value]));
  }
  const stored = engine.rowsOf(relation);
  const found = new NetRows(
    key,
    key.map((place) => columns[picks.indexOf(place)].type),
  );
  for (const values of keys) {
    const sought: Value[] = [];
    for (const [i, place] of key.entries()) sought[place] = values[i];
    const row = stored.withKeyOf(sought);
    if (row) found.add(row, 1);
  }
  const rowOf = (row: Row): Expression[] => columns.map(({ type }, i) => literal(type, row[picks[i]]));
  return { kind: 'values', columns, rows: found.rows.map(rowOf) };
}

/** The values of `column = 1` or `column IN (1, 2)`. */
function valuesAllowed(condition: Expression, id: number | undefined): Value[] | undefined {
  if (condition.kind !== 'call' || condition.isUser) return undefined;
  const { name, args } = condition;
  if (name !== '=' && name !== 'in') return undefined;
  const [subject, ...choices] = name === '=' && args[0].kind === 'literal' ? args.toReversed() : args;
  if (!isColumn(subject, id) || !choices.every((choice) => choice.kind === 'literal')) return undefined;
  return choices.map(({ value }) => value);
}

/** An integer is held in the same way whatever its size. */
function isColumn(expression: Expression, id: number | undefined): boolean {
  if (expression.kind !== 'cast') return expression.kind === 'column' && expression.id === id;
  const [operand] = expression.args;
  return INTEGERS.includes(expression.type) && INTEGERS.includes(operand.type) && isColumn(operand, id);
}
