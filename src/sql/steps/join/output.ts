import { newTuple } from '../../../core/arrays.js';
import { SqlError } from '../../errors.js';
import type { Row, Value } from '../../values/types.js';
import { DeltaBuilder, inPieces, NOTHING, PAUSE, PIECE_ROWS } from '../delta.js';
import { isSameRow } from '../row-index.js';
import type { Delta, StepContext } from '../step.js';
import type { JoinSpec } from './spec.js';

/** What the right side holds for a left row. */
export interface Verdict {
  readonly matches: number;
  /** Of a mark join: the matches whose test is NULL. They are not among `matches`. */
  readonly unknowns: number;
  /** Of a single join that has one match. */
  readonly match: Row | undefined;
}

export const NO_MATCH: Verdict = { matches: 0, unknowns: 0, match: undefined };

/** How many pairs a join tries before it lets others have a turn. */
const PAIRS_IN_TURN = 64 * PIECE_ROWS;

/** Judges pairs of rows, and makes a join's rows from them. */
export class JoinOutput {
  private readonly out = new DeltaBuilder();
  private readonly leftAt: number;
  private readonly rightAt: number;
  private judged = 0;

  constructor(
    private readonly spec: JoinSpec,
    private readonly context: StepContext,
  ) {
    this.leftAt = spec.isSwapped ? spec.rightWidth : 0;
    this.rightAt = spec.isSwapped ? 0 : spec.leftWidth;
  }

  get isFull(): boolean {
    return this.out.isFull || this.judged >= PAIRS_IN_TURN;
  }

  take(): Iterable<Delta> {
    const hasWorkedLong = this.judged >= PAIRS_IN_TURN;
    this.judged = 0;
    if (hasWorkedLong) return [...this.take(), PAUSE];
    const [delta] = this.out.take();
    if (!delta) return NOTHING;
    return delta.rows.length < 2 * PIECE_ROWS ? [delta] : inPieces(delta.rows, delta.weights);
  }

  /** Whether two rows with equal keys match, or null if a mark's test is NULL. `weight` is 0 for a pair that was judged before. */
  judge(left: Row, right: Row, weight: number): Value {
    const { residual, test, type } = this.spec;
    this.judged++;
    try {
      if (residual && residual(left, right) !== true) return false;
      return test ? test(left, right) : true;
    } catch (error) {
      // The other half of a full join meets the same pair, and reports it.
      if (weight !== 0 && type !== 'unmatched') this.context.reject(this.joined(left, right), weight, error);
      return false;
    }
  }

  /** With no right row it is padded. */
  pair(left: Row, right: Row | undefined, weight: number): void {
    this.out.add(this.joined(left, right), weight);
  }

  /** Emits what a left row gives by itself, that is, apart from the pairs of an inner or a left join. */
  give(left: Row, verdict: Verdict, weight: number): void {
    const row = this.rowOf(left, verdict, weight);
    if (row) this.out.add(row, weight);
  }

  /** The same for a left row that stays, while its verdict changes. */
  revise(left: Row, before: Verdict, after: Verdict, weight: number): void {
    if (before.matches > 1 && after.matches > 1) return;
    const old = this.rowOf(left, before, -weight);
    const row = this.rowOf(left, after, weight);
    if (old && row && isSameRow(old, row)) return;
    if (old) this.out.add(old, -weight);
    if (row) this.out.add(row, weight);
  }

  private rowOf(left: Row, { matches, unknowns, match }: Verdict, weight: number): Row | undefined {
    const { type, leftWidth } = this.spec;
    switch (type) {
      case 'inner':
        return undefined;
      case 'left':
      case 'unmatched':
        return matches > 0 ? undefined : this.joined(left, undefined);
      case 'semi':
      case 'anti':
        if (matches > 0 !== (type === 'semi')) return undefined;
        return left.length === leftWidth ? left : left.slice(0, leftWidth);
      case 'mark': {
        const row = left.slice(0, leftWidth);
        row.push(matches > 0 ? true : unknowns > 0 ? null : false);
        return row;
      }
      case 'single': {
        if (matches <= 1) return this.joined(left, matches > 0 ? match : undefined);
        const reason = 'more than one row returned by a subquery used as an expression';
        this.context.reject(left.slice(0, leftWidth), weight, new SqlError('cardinality_violation', reason));
        return undefined;
      }
    }
  }

  private joined(left: Row, right: Row | undefined): Row {
    const { leftAt, rightAt } = this;
    const { leftWidth, rightWidth } = this.spec;
    const row = newTuple<Value>(leftWidth + rightWidth);
    for (let i = 0; i < leftWidth; i++) row[leftAt + i] = left[i];
    for (let i = 0; i < rightWidth; i++) row[rightAt + i] = right ? right[i] : null;
    return row;
  }
}
