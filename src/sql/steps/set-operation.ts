/** INTERSECT and EXCEPT. For each distinct row, they count how often each side has it. */
import type { KeyedStore } from '../../state/keyed-store.js';
import type { Lowering } from '../lowering/lowering.js';
import { type Clocks, clocksOf } from '../plan/bound.js';
import type { SetOperation } from '../plan/plan.js';
import { normaliser } from '../values/order.js';
import type { Row, Value } from '../values/types.js';
import { DeltaBuilder, PIECE_ROWS } from './delta.js';
import { type GroupPlaces, groupPlaces, takeExpired } from './group-places.js';
import { RowIndex } from './row-index.js';
import type { Delta, Step, StepContext, StepNode } from './step.js';

export function lowerSetOperation(plan: SetOperation, { lower }: Lowering): StepNode {
  const { columns, expiry } = plan;
  const places = groupPlaces(columns, [...columns.keys()], expiry);
  return {
    kind: 'operator',
    name: plan.operation,
    inputs: [lower(plan.left), lower(plan.right)],
    keyOf: [places.keyOf, places.keyOf],
    clocks: clocksOf(expiry?.bound),
    create: (context) => new SetOperationStep(plan, places, context),
  };
}

/** An entry has the two counts. If equal rows can be spelled in several ways, the one that is shown follows. */
const [LEFT, RIGHT, SPELLING] = [0, 1, 2];

class SetOperationStep implements Step {
  private readonly store: KeyedStore<Value>;
  private readonly width: number;
  private readonly out = new DeltaBuilder();
  /** This epoch's rows, and for each the changes to its two counts. */
  private readonly index: RowIndex;
  private rows: Row[] = [];
  private changes: number[] = [];

  constructor(
    private readonly plan: SetOperation,
    private readonly places: GroupPlaces,
    private readonly context: StepContext,
  ) {
    const types = plan.columns.map(({ type }) => type);
    this.index = new RowIndex([...types.keys()], types, 'equal');
    this.width = SPELLING + (types.some(normaliser) ? types.length : 0);
    this.store = context.store(this.width, 'counts');
  }

  take({ rows, weights }: Delta, input: number): Delta[] {
    const { changes } = this;
    for (let i = 0; i < rows.length; i++) {
      const number = this.index.numberOf(rows[i]);
      if (number === this.rows.length) changes.push(0, 0);
      // The result is spelled as the left side is.
      if (changes[2 * number + LEFT] === 0) this.rows[number] = rows[i];
      changes[2 * number + input] += weights[i];
    }
    return [];
  }

  *settle(clocks: Clocks): Generator<Delta> {
    const { rows, changes, out, plan, store } = this;
    [this.rows, this.changes] = [[], []];
    this.index.clear();
    for (let i = 0; i < rows.length; i++) {
      const [left, right] = [changes[2 * i + LEFT], changes[2 * i + RIGHT]];
      if (this.context.runsOnce) out.add(rows[i], this.copiesOf(left, right));
      else if (left !== 0 || right !== 0) this.apply(rows[i], left, right);
      if (i % PIECE_ROWS === 0) store.release();
      if (out.isFull) yield* out.take();
    }
    yield* out.take();
    if (plan.expiry) for (const _page of takeExpired(store, plan.expiry, clocks));
  }

  private copiesOf(left: number, right: number): number {
    const { operation, all } = this.plan;
    if (!all) return Number(left > 0 && right > 0 === (operation === 'intersect'));
    return operation === 'intersect' ? Math.min(left, right) : Math.max(0, left - right);
  }

  private apply(row: Row, leftChange: number, rightChange: number): void {
    const { width } = this;
    const key = this.places.keyOf(row);
    const slot = this.store.slot(this.places.slotOf(row));
    const entry = slot.edit(key);
    if (entry < 0) {
      slot.add(key, [leftChange, rightChange, ...row]);
      this.out.add(row, this.copiesOf(leftChange, rightChange));
      return;
    }
    const { values } = slot;
    const at = entry * width;
    const left = values[at + LEFT] as number;
    const right = values[at + RIGHT] as number;
    if (left === 0) for (let i = SPELLING; i < width; i++) values[at + i] = row[i - SPELLING];
    const shown = width > SPELLING ? values.slice(at + SPELLING, at + width) : row;
    this.out.add(shown, this.copiesOf(left + leftChange, right + rightChange) - this.copiesOf(left, right));
    values[at + LEFT] = left + leftChange;
    values[at + RIGHT] = right + rightChange;
    if (values[at + LEFT] === 0 && values[at + RIGHT] === 0) slot.delete(key);
  }
}
