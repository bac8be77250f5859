/**
 * `ordered: false`. Blocks and positions must leave in order, so they stay as they are, like a row of
 * seats, and each outcome takes the first seat that is free:
 *
 *   in     a  b │ c  w  d │ barrier │ e        a is slow, and w is a watermark
 *   out    b  c │ d  a  w │ barrier │ e
 *
 * An outcome finds a seat only in its own stretch, which ends at a barrier or at the end of a
 * partition. A watermark waits until all records that were before it have been seated.
 */
import { Fifo } from '../../core/fifo.js';
import { BARRIER, type Block } from '../dataflow/batch.js';
import type { Delivery } from '../dataflow/inbox.js';
import type { Call, HeldBatch, Order } from './held-batch.js';

interface Placing {
  /** The calls of its stretch that have settled and have no seat yet. */
  readonly standing: Fifo<Call>;
  /** How many records came before it. */
  readonly first: number;
}

interface WaitingMark {
  readonly block: Block;
  readonly after: number;
  readonly value: number;
  /** How many records came before it. */
  readonly behind: number;
}

export class Overtaking implements Order {
  private readonly placings = new WeakMap<HeldBatch, Placing>();
  private readonly marks = new Fifo<WaitingMark>();
  private stretch: { readonly standing: Fifo<Call>; readonly partition: number } | undefined;
  private records = 0;
  /** All records before this one have been seated, and so have those in `seatedEarly`. */
  private firstUnseated = 0;
  private readonly seatedEarly = new Set<number>();

  /** A later `eventTime` has a watermark for each partition, so it needs records to stay in theirs. */
  constructor(private readonly keepsPartitions: boolean) {}

  add(batch: HeldBatch): void {
    const { block, frontier, isHalted } = batch.delivery;
    const { partition } = block;
    if (this.keepsPartitions && this.stretch?.partition !== partition) this.stretch = undefined;
    this.stretch ??= { standing: new Fifo(), partition };
    this.placings.set(batch, { standing: this.stretch.standing, first: this.records });
    this.records += batch.length;
    const isFence = block.source === BARRIER || block.ends !== 'nothing';
    if (isHalted || (isFence && frontier.length === 0)) this.stretch = undefined;
  }

  settled(call: Call): void {
    this.placingOf(call.batch).standing.push(call);
  }

  next(batch: HeldBatch): Delivery | undefined {
    const { block, rows } = batch.delivery;
    const { standing, first } = this.placingOf(batch);
    const calls = standing.drain(batch.length - batch.passed);
    if (calls.length === 0 && batch.length > 0) return undefined;
    if (batch.passed === 0) this.queueMarks(batch.delivery, first);

    const marks = { after: [] as number[], values: [] as number[] };
    const releaseMarks = (index: number): void => {
      while ((this.marks.peek()?.behind ?? Infinity) <= this.firstUnseated) {
        const mark = this.marks.shift() as WaitingMark;
        marks.after.push(mark.block.number === block.number ? Math.max(mark.after, index) : index);
        marks.values.push(mark.value);
      }
    };
    releaseMarks(-Infinity);
    for (const [i, call] of calls.entries()) {
      this.seatedEarly.add(this.placingOf(call.batch).first + call.row);
      while (this.seatedEarly.delete(this.firstUnseated)) this.firstUnseated++;
      releaseMarks(rows.index[batch.passed + i]);
    }
    const hasWatermarks = calls.some((call) => call.batch.delivery.rows.watermarks);
    return batch.pass(calls, marks, {
      times: Float64Array.from(calls, timeOf),
      watermarks: hasWatermarks ? Float64Array.from(calls, watermarkOf) : undefined,
    });
  }

  private queueMarks({ block, rows: { index }, marks }: Delivery, first: number): void {
    let row = 0;
    for (const [i, after] of marks.after.entries()) {
      while (row < index.length && index[row] <= after) row++;
      this.marks.push({ block, after, value: marks.values[i], behind: first + row });
    }
  }

  private placingOf(batch: HeldBatch): Placing {
    return this.placings.get(batch) as Placing;
  }
}

function timeOf({ batch: { delivery }, row }: Call): number {
  return delivery.rows.times?.[row] ?? delivery.block.time;
}

function watermarkOf({ batch: { delivery }, row }: Call): number {
  return delivery.rows.watermarks?.[row] ?? -Infinity;
}
