/** The table holds edges from `p` to `o`, and the nodes at which the walks start are those with `v = 0`. */
import { expect, test } from 'vitest';
import { loweringOf } from '../../../../src/sql/lowering/lower.js';
import type { Recursive } from '../../../../src/sql/plan/plan.js';
import { nodesOf } from '../../../../src/sql/plan/shape.js';
import type { RecursionLimits } from '../../../../src/sql/steps/recursive/gate.js';
import { lowerRecursive } from '../../../../src/sql/steps/recursive/lower.js';
import type { Row } from '../../../../src/sql/values/types.js';
import { Dice, deletes, expectFlatCost, inserts, type Setup, Trial, textsOf } from './trial.js';

const SEEDS = Number(process.env.SEEDS ?? 3);

const recursion = (union: string, step: string): string =>
  `with recursive r(n, d) as (select p, 0 from t where v = 0 ${union} (${step})) select * from r`;
const WALK = 'select o, d from r join t on p = n';
const distinct = (rows: readonly Row[]): Row[] => [...new Set(textsOf(rows))].map((text) => JSON.parse(text));
const hops = (rows: readonly Row[], edges: readonly Row[], cost: number): Row[] =>
  rows.flatMap(([n, d]) => edges.filter(([p]) => p === n).map(([, o]) => [o, (d as number) + cost]));
const shallow = (rows: readonly Row[]): Row[] => rows.filter(([, d]) => (d as number) < 3);

type Round = (working: Row[], edges: readonly Row[]) => Row[];

const CASES: [union: string, step: string, round: Round][] = [
  ['union', WALK, (rows, edges) => hops(rows, edges, 0)],
  [
    'union all',
    'select o, d + 1 from r join t on p = n where d < 3',
    (rows, edges) => hops(shallow(rows), edges, 1),
  ],
  [
    'union all',
    'select distinct o, d + 1 from r left join t on p = n where d < 3',
    (rows, edges) =>
      distinct(
        shallow(rows).flatMap((row) =>
          edges.some(([p]) => p === row[0]) ? hops([row], edges, 1) : [[null, (row[1] as number) + 1]],
        ),
      ),
  ],
  [
    'union',
    `select * from (${WALK} order by o limit 2) s`,
    (rows, edges) =>
      hops(rows, edges, 0)
        .sort(([a], [b]) => Number(a) - Number(b))
        .slice(0, 2),
  ],
  [
    'union',
    'select o, (count(*) over ())::int % 2 from r join t on p = n',
    (rows, edges) => hops(rows, edges, 0).map(([o], _, all) => [o, all.length % 2]),
  ],
  [
    'union',
    `${WALK} where not exists (select from t b where b.p = t.o and b.v > n % 3)`,
    (rows, edges) =>
      rows.flatMap((row) =>
        hops([row], edges, 0).filter(
          ([o]) => !edges.some(([p, , v]) => p === o && Number(v) > Number(row[0]) % 3),
        ),
      ),
  ],
  [
    'union',
    `${WALK} except select p, 0 from t where v = 2`,
    (rows, edges) => hops(rows, edges, 0).filter(([o]) => !edges.some(([p, , v]) => p === o && v === 2)),
  ],
];

/** As PostgreSQL does it. */
function iterate(union: string, round: Round, edges: readonly Row[]): Row[] {
  const result: Row[] = [];
  for (let rows = edges.filter(([, , v]) => v === 0).map(([p]): Row => [p, 0]); rows.length > 0; ) {
    const seen = new Set(textsOf(result));
    const working = union === 'union' ? distinct(rows).filter((row) => !seen.has(JSON.stringify(row))) : rows;
    result.push(...working);
    rows = round(working, edges);
  }
  return result;
}

test.each(CASES)('%s %s follows inserts, deletes and changes of threads', (union, step, round) => {
  for (let seed = 0; seed < SEEDS; seed++) {
    const dice = new Dice(seed);
    const trial = new Trial(recursion(union, step));
    const edges: Row[] = [];
    const make = (): Row => [dice.below(10), dice.below(10), dice.pick([0, 1, 1, 1, 1, 2])];
    for (let epoch = 0; epoch < 10; epoch++) {
      const changes = dice.change(edges, dice.pick([1, 2, 8]), make, () => true);
      changes.push(...deletes(edges.splice(0, Math.max(0, edges.length - 25))));
      expect(trial.epoch(changes), `${seed}`).toEqual(textsOf(iterate(union, round, edges)));
      if (dice.below(3) === 0) trial.restart(1 + dice.below(8));
    }
    expect(Trial.once(recursion(union, step), edges)).toEqual(textsOf(iterate(union, round, edges)));
    expect([trial.epoch(deletes(edges)), trial.size]).toEqual([[], 0]);
  }
});

/** Lowers just the recursion, under smaller limits. */
function limited(limits: RecursionLimits): Setup {
  return {
    lower(plan, environment) {
      const lowering = loweringOf(environment, () => undefined);
      return lowerRecursive(
        nodesOf(plan).find((node) => node.kind === 'recursive') as Recursive,
        lowering,
        limits,
      );
    },
  };
}

test.each([
  [{ rounds: 6, rows: 1e6 }, /limit of 6 rounds/],
  [{ rounds: 1e6, rows: 200 }, /limit of 200 rows/],
])('a recursion that runs away is stopped at %o, and recovers when its cycle has gone', (limits, message) => {
  const text = recursion('union all', WALK);
  for (let seed = 0; seed < SEEDS; seed++) {
    const dice = new Dice(seed);
    const trial = new Trial(text, limited(limits));
    const forward = (): Row => [dice.below(3), 3 + dice.below(3), dice.below(2)];
    const edges: Row[] = [[0, 3, 0]];
    trial.epoch(inserts([...edges, [3, 0, 1]]));
    for (let epoch = 0; epoch < 4; epoch++) {
      const changes = dice.change(edges, 2, forward, ([p]) => p !== 0);
      expect(trial.epoch(changes).length).toBeLessThanOrEqual(limits.rows);
      trial.restart(3);
    }
    expect(trial.rejected[0]).toMatch(message);
    trial.rejected.length = 0;
    const rows = trial.epoch(deletes([[3, 0, 1]]));
    expect([rows, trial.rejected]).toEqual([textsOf(iterate('union all', CASES[0][2], edges)), []]);
    expect([trial.epoch(deletes(edges)), trial.size]).toEqual([[], 0]);
  }
  expect(() => Trial.once(text, [[0, 0, 0]], limited(limits))).toThrow(message);
});

test('a query that is read once gives each round before it makes the next', () => {
  const trial = new Trial(recursion('union all', 'select n + 1, d from r'), { runsOnce: true });
  const [first, second, third] = trial.run(inserts([[1, 0, 0]]));
  expect([first, second, third]).toEqual(
    inserts([
      [1, 0],
      [2, 0],
      [3, 0],
    ]),
  );
});

test('a recursion may be inside another, unless it reads that one', () => {
  const inner = (base: string): string =>
    `with recursive s(k) as (${base} union all select k + 1 from s where k < 2)`;
  const apart = recursion('union', `${inner('select 1')} select n + k, d from r, s where n < 2`);
  expect(new Trial(apart).epoch(inserts([[1, 0, 0]]))).toEqual(['[1,0]', '[2,0]', '[3,0]']);
  const entangled = recursion('union', `${inner('select n from r')} select k, 0 from s`);
  expect(() => new Trial(entangled)).toThrow(/can name itself|not supported/);
});

test('one edge costs what it changes', () => {
  const edgeAt = (i: number): Row => [i >> 1, i + 1, Math.min(i, 1)];
  expectFlatCost(recursion('union', WALK), edgeAt, (size) => [
    [edgeAt(size - 1), -1],
    [[900, 1, 1], 1],
  ]);
});
