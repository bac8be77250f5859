/** Answers a query that is read once. It runs the steps that a view would, in place, for one epoch. */
import { setImmediate as nextTurn } from 'node:timers/promises';
import { HeapStore } from '../../state/heap-store.js';
import { SqlError } from '../errors.js';
import { MAX_RESULT_ROWS } from '../limits.js';
import { lower } from '../lowering/lower.js';
import { optimise } from '../optimiser/optimise.js';
import type { Plan, Query, Top } from '../plan/plan.js';
import { columnsOf } from '../plan/shape.js';
import { Circuit, type Progress } from '../steps/circuit.js';
import { inPieces } from '../steps/delta.js';
import type { StepContext, StepNode } from '../steps/step.js';
import { rowComparator } from '../values/order.js';
import type { Row } from '../values/types.js';
import { withLookups } from './lookups.js';
import type { Scene } from './statement.js';

/** How long a query keeps the calling thread before others have a turn. */
const SLICE_MS = 10;

const ONCE: StepContext = {
  store: (width) => new HeapStore(width),
  reject(_row, _weight, error) {
    throw error;
  },
  runsOnce: true,
};

/** Its rows are those of the commit that is the last when this is called. */
export async function readOnce(query: Query, scene: Scene): Promise<Row[]> {
  const optimised = optimise(query, scene.environment, 'once');
  const { plan, wanted } = withoutLimit(withLookups(optimised, scene));
  const circuit = new Circuit(lower(plan, scene.environment), () => ONCE);
  const rows = await collect(run(circuit, leafRows(circuit, scene)), wanted, scene.signal);
  const columns = columnsOf(plan);
  if (query.order.length > 0) {
    const keys = query.order.map(({ position, direction }) => ({
      position,
      type: columns[position].type,
      ...direction,
    }));
    rows.sort(rowComparator(keys));
  }
  return columns.length > query.width ? rows.map((row) => row.slice(0, query.width)) : rows;
}

/** A LIMIT with no ORDER BY takes any rows, so the query can stop as soon as it has enough. */
function withoutLimit(plan: Plan): { readonly plan: Plan; readonly wanted: number } {
  if (plan.kind === 'top' && takesAnyRows(plan)) return { plan: plan.input, wanted: plan.limit };
  const isRenaming = plan.kind === 'project' && plan.expressions.every(({ kind }) => kind === 'column');
  if (!isRenaming) return { plan, wanted: Infinity };
  const { plan: input, wanted } = withoutLimit(plan.input);
  return { plan: { ...plan, input }, wanted };
}

function takesAnyRows({ partition, order, offset, input }: Top): boolean {
  // A subquery's ORDER BY may have been meant to choose the rows.
  return partition.length + order.length + offset === 0 && input.kind !== 'top';
}

function leafRows({ leaves }: Circuit, { engine, standIns }: Scene): Map<StepNode, readonly Row[]> {
  const relations = new Map(standIns);
  const rowsOf = (leaf: StepNode): readonly Row[] => {
    if (leaf.kind !== 'scan') return leaf.kind === 'constant' ? leaf.rows : [];
    if (!relations.has(leaf.relation)) relations.set(leaf.relation, engine.rowsOf(leaf.relation).all());
    return relations.get(leaf.relation) as readonly Row[];
  };
  return new Map(leaves.map((leaf) => [leaf, rowsOf(leaf)]));
}

function* run(circuit: Circuit, leaves: Map<StepNode, readonly Row[]>): Progress {
  for (const [leaf, all] of leaves) {
    for (const { rows, weights } of inPieces(all)) {
      const picks = leaf.kind === 'scan' && !isWhole(leaf.picks, rows[0]) ? leaf.picks : undefined;
      const picked = picks ? rows.map((row) => picks.map((place) => row[place])) : rows;
      yield* circuit.feed(leaf, { rows: picked, weights });
    }
  }
  yield* circuit.settle(() => Infinity);
}

function isWhole(picks: readonly number[], row: Row): boolean {
  return picks.length === row.length && picks.every((place, i) => place === i);
}

async function collect(progress: Progress, wanted: number, signal: AbortSignal): Promise<Row[]> {
  const all: Row[] = [];
  if (wanted === 0) return all;
  let sliceEnd = performance.now() + SLICE_MS;
  for (const delta of progress) {
    for (let i = 0; delta && i < delta.rows.length; i++) {
      const count = Math.min(delta.weights[i], wanted - all.length);
      if (count < 0) throw new Error('a query that is read once has taken a row away');
      if (all.length + count > MAX_RESULT_ROWS) throw tooManyRows();
      for (let n = 0; n < count; n++) all.push(delta.rows[i]);
    }
    if (all.length === wanted) break;
    if (performance.now() < sliceEnd) continue;
    await nextTurn();
    signal.throwIfAborted();
    sliceEnd = performance.now() + SLICE_MS;
  }
  return all;
}

function tooManyRows(): SqlError {
  const reason = `a result may have at most ${MAX_RESULT_ROWS.toLocaleString('en')} rows`;
  return new SqlError('program_limit_exceeded', reason, { hint: 'Add a LIMIT, or write it to a sink.' });
}
