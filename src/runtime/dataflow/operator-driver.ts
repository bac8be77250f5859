import type { Key } from '../../core/keys.js';
import type { Operator, Result } from '../../operators/operator.js';
import { BARRIER, type Batch, type Block, type Frontier, RESULTS, type Rows } from './batch.js';
import { Counter } from './counters.js';
import { Emitter } from './emitter.js';
import type { Faults } from './faults.js';
import type { Vertex } from './topology.js';

/**
 * A skipped record's results are taken back, unless it had given this many, which have left by
 * then. The number is fixed so that the answer does not depend on how batches were cut.
 */
const RETRACTABLE_RESULTS = 4096;

/** Walks an operator through a batch, as operator.ts promises, and yields the batches that come out. */
export class OperatorDriver {
  private readonly out: Emitter;
  private isInBlock = false;
  /** A dead letter that takes the place of a result is put just after this one. */
  private lastResult: Result<unknown> | undefined;

  constructor(
    private readonly operator: Operator<unknown, unknown>,
    private readonly vertex: Vertex,
    private readonly faults: Faults,
    private readonly counters: Float64Array,
    private readonly batchRecords: number,
  ) {
    this.out = new Emitter(vertex, (record, error) => this.reject(record, error, this.positionInHand()));
  }

  *run({ block, rows, marks, frontier }: Batch): Generator<Batch> {
    const { operator, out } = this;
    const passesRecords = !operator.onRecord && !operator.expand;
    const passesMarks = !operator.onWatermark && !operator.onDue;
    this.counters[Counter.recordsIn] += rows.records.length;
    out.begin(block, rows);
    if (!this.isInBlock) {
      out.after = -1;
      operator.onBlockStart?.(out);
    }
    if (rows.records.length > 0) operator.collect?.(rows.records);

    // They leave with the first batch, which may be early. The receiver holds them until their turn.
    if (passesMarks) out.passOn(marks);

    let next = 0;
    for (let mark = 0; !passesMarks && mark < marks.after.length; mark++) {
      const watermark = marks.values[mark];
      out.after = marks.after[mark];
      next = this.feed(rows, next, out.after);
      out.input = marks.inputs?.[mark] ?? 0;
      if (operator.onDue && (operator.dueAt?.() ?? -Infinity) <= watermark)
        yield* this.emitResults(operator.onDue(watermark, out));
      if (operator.onWatermark) operator.onWatermark(watermark, out);
      else out.advance(watermark);
    }
    if (operator.expand) yield* this.expand(rows);
    else this.feed(rows, next, Infinity);
    operator.onBatchEnd?.();

    this.isInBlock = frontier.length > 0;
    if (!this.isInBlock) {
      out.after = Infinity;
      operator.onBlockEnd?.(out);
      if (block.source === BARRIER && operator.onEpochEnd) yield* this.emitResults(operator.onEpochEnd(out));
    }
    yield this.cut(frontier.slice(0, this.vertex.depth), passesRecords ? rows : undefined);
  }

  /** Applies `onError` to a record at `position`. */
  reject(record: unknown, error: unknown, position: Key[], block: Block = this.out.block): void {
    this.faults.reject(record, error, block, position);
    this.counters[Counter.skipped]++;
  }

  /** Gives the operator the rows from `start` whose index is at most `lastIndex`. Returns the next row. */
  private feed({ records, index }: Rows, start: number, lastIndex: number): number {
    const { operator, out } = this;
    if (!operator.onRecord) return start;
    let row = start;
    for (; row < records.length && index[row] <= lastIndex; row++) {
      out.row = row;
      try {
        operator.onRecord(records[row], out);
      } catch (error) {
        out.reject(records[row], error);
      }
    }
    out.row = -1;
    return row;
  }

  private *expand({ records }: Rows): Generator<Batch> {
    const { operator, out } = this;
    const positionOfNth = (n: number): Key[] => [...out.positionInHand(this.vertex.inputDepth), n];
    for (let row = 0; row < records.length; row++) {
      out.row = row;
      let n = 0;
      try {
        for (const record of operator.expand?.(records[row]) ?? []) {
          out.emitNth(record, n++);
          if (n % RETRACTABLE_RESULTS === 0) yield this.cut(positionOfNth(n - 1));
        }
      } catch (error) {
        out.retract(n % RETRACTABLE_RESULTS);
        this.reject(records[row], error, positionOfNth(n));
      }
      if (out.length >= this.batchRecords && row + 1 < records.length) yield this.cut(positionOfNth(n));
    }
    out.row = -1;
  }

  private *emitResults(results: Iterable<Result<unknown>>): Generator<Batch> {
    const { out } = this;
    for (const result of results) {
      out.emitResult(result);
      this.lastResult = result;
      if (out.length >= this.batchRecords) yield this.cut(out.positionOfResult(result));
    }
    this.lastResult = undefined;
  }

  private positionInHand(): Key[] {
    const { out, vertex, lastResult } = this;
    if (out.row >= 0) return out.positionInHand(vertex.depth);
    return lastResult ? out.positionOfResult(lastResult) : [out.after, RESULTS + vertex.id];
  }

  private cut(frontier: Frontier, rows: Rows = this.out.takeRows()): Batch {
    const { out, counters } = this;
    counters[Counter.recordsOut] += rows.records.length;
    counters[Counter.late] += out.late;
    out.late = 0;
    return { block: out.block, rows, marks: out.takeMarks(), frontier };
  }
}
