import { Records } from '../../mailbox/records.js';
import type { Outcome } from '../../operators/async/caller.js';
import { type Marks, NO_MARKS, type Rows } from '../dataflow/batch.js';
import type { Delivery } from '../dataflow/inbox.js';
import { positionOf } from '../dataflow/positions.js';
import { sliceRows } from '../dataflow/rows.js';

/** The call for one row. */
export interface Call {
  readonly batch: HeldBatch;
  readonly row: number;
  outcome: Outcome | undefined;
}

/** Decides in which order outcomes leave. */
export interface Order {
  add(batch: HeldBatch): void;
  settled(call: Call): void;
  /** The next piece of the oldest batch, if one is ready. Its records are calls that have settled. */
  next(oldest: HeldBatch): Delivery | undefined;
}

/** A batch that has left the inbox, and waits for the outcomes of its calls. */
export class HeldBatch {
  /** Those that have been started, by row. */
  readonly calls: Call[] = [];
  readonly length: number;
  unsettled: number;
  /** How many of its rows have been passed on. */
  passed = 0;

  constructor(readonly delivery: Delivery) {
    this.length = this.unsettled = delivery.rows.records.length;
  }

  /** Passes on its next rows, with `calls` as their records. `undefined` if that would tell nothing. */
  pass(calls: readonly Call[], marks: Marks, columns?: Partial<Rows>): Delivery | undefined {
    if (calls.length === 0 && this.length > 0) return undefined;
    const { delivery } = this;
    const { rows } = delivery;
    const start = this.passed;
    this.passed += calls.length;
    const isLast = this.passed === this.length;
    return {
      ...delivery,
      rows: { ...sliceRows(rows, start, this.passed), ...columns, records: Records.of(calls) },
      marks,
      frontier: isLast ? delivery.frontier : positionOf(rows, this.passed - 1, rows.details.length + 1),
      isHalted: isLast && delivery.isHalted,
    };
  }
}

/** Each outcome leaves in the place of its own record. */
export const IN_ORDER: Order = {
  add() {},
  settled() {},
  next(batch) {
    const { calls, passed } = batch;
    let end = passed;
    while (calls[end]?.outcome) end++;
    // Watermarks may leave early, because the receiver holds them until their turn.
    return batch.pass(calls.slice(passed, end), passed === 0 ? batch.delivery.marks : NO_MARKS);
  },
};
