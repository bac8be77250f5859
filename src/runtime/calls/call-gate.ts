import { Fifo } from '../../core/fifo.js';
import type { Calls } from '../../operators/async/caller.js';
import { Reach } from './reach.js';

/** How things stand at a stage with calls. */
export interface CallsMail {
  readonly kind: 'calls';
  readonly vertex: number;
  /** The number of the last block that it has taken whole, and of the last whose calls have all settled. */
  readonly arrived: number;
  readonly settled: number;
  /** How many records it has taken in all, and how many of them wait for a slot. */
  readonly records: number;
  readonly waiting: number;
  /** By source, how many of them came in its blocks. */
  readonly bySource: readonly number[];
  readonly free: number;
  readonly slotMs: number;
  /** True while a call is under way or waits for a slot. */
  readonly isBusy: boolean;
}

/** A long queue need not be reported each time that it gets a little shorter. */
export function isNews(now: CallsMail, told: CallsMail): boolean {
  const change = Math.abs(now.free - now.waiting - (told.free - told.waiting));
  return (
    now.arrived !== told.arrived ||
    now.settled !== told.settled ||
    now.isBusy !== told.isBusy ||
    change > now.waiting / 8
  );
}

/** A block on its way through the job. */
export interface Passage {
  readonly number: number;
  readonly source: number;
  readonly size: number;
  readonly issuedMs: number;
}

/** Quick calls have this much work queued, so that no slot waits for the sequencer. */
const QUEUE_MS = 200;
/** Calls that take this long have no queue: it would gain little, and cost a barrier a second call's time. */
const SLOW_MS = 250;
const MAX_QUEUE = 4096;
/** A filter that has dropped everything may stop doing so, and then a large block would take very long. */
const MAX_SPARSE_BLOCK = 1024;

/** Works out, from one stage's reports, whether it has room for another block, and for how large a one. */
export class CallGate {
  /** The blocks that have not reached it, and those that wait in it. */
  private readonly coming = new Fifo<Passage>();
  private readonly parked = new Fifo<Passage>();
  /** For each source that feeds it. */
  private readonly reaches: ReadonlyMap<number, Reach>;
  private status = { records: 0, waiting: 0, free: 1, slotMs: Infinity, isBusy: false };
  /** How long a block takes to get there. */
  private leadMs = 0;

  constructor(
    readonly calls: Calls,
    sources: readonly number[],
    private readonly onParking: (passage: Passage, change: 1 | -1) => void,
  ) {
    this.reaches = new Map(sources.map((source) => [source, new Reach()]));
  }

  get isBusy(): boolean {
    return this.status.isBusy;
  }

  /** True if no record is on its way to a slot. */
  get isClear(): boolean {
    return this.coming.length === 0 && this.status.waiting === 0;
  }

  get isOpen(): boolean {
    const { free, waiting, slotMs } = this.status;
    // Slots that will have come free by the time that a block gets there, as through an earlier such stage.
    const soon = this.calls.settlesAtOnce ? 0 : Math.round(this.callsIn(this.leadMs, slotMs));
    let expected = 0;
    for (const { coming, ratio } of this.reaches.values()) expected += coming * ratio;
    return waiting + expected + this.share <= free + soon + this.queue;
  }

  /** The largest block that it wants of a source. */
  blockSize(source: number): number {
    const reach = this.reaches.get(source);
    if (!reach) return Infinity;
    const { share } = this;
    return Math.max(1, Math.min(Math.round(share / reach.ratio), Math.max(share, MAX_SPARSE_BLOCK)));
  }

  /** Tells whether the block comes this way. */
  issued(passage: Passage): boolean {
    const reach = this.reaches.get(passage.source);
    if (!reach) return false;
    this.coming.push(passage);
    reach.coming += passage.size;
    return true;
  }

  hear(mail: CallsMail, nowMs: number): void {
    const { coming, parked } = this;
    while ((coming.peek()?.number ?? Infinity) <= mail.arrived) {
      const passage = coming.shift() as Passage;
      this.reaches.get(passage.source)?.arrive(passage.size);
      this.leadMs += (nowMs - passage.issuedMs - this.leadMs) / 4;
      parked.push(passage);
      this.onParking(passage, 1);
    }
    while ((parked.peek()?.number ?? Infinity) <= mail.settled) this.onParking(parked.shift() as Passage, -1);
    for (const [source, reach] of this.reaches) reach.update(mail.bySource[source]);
    this.status = mail;
  }

  /** How many records may wait for a slot. It starts small, as the first calls may not be typical. */
  private get queue(): number {
    const { slotMs, records, waiting } = this.status;
    if (slotMs >= SLOW_MS) return 0;
    return Math.floor(Math.min(this.callsIn(QUEUE_MS, slotMs), records - waiting, MAX_QUEUE));
  }

  /** How many records a block should bring. Slots for slow calls stay idle until a whole block fits. */
  private get share(): number {
    const { slotMs, records } = this.status;
    const { slots } = this.calls;
    const wanted = slotMs >= SLOW_MS ? slots / 64 : Math.max(this.queue / 4, slots / 2);
    return Math.max(1, Math.floor(Math.min(wanted, records)));
  }

  private callsIn(spanMs: number, slotMs: number): number {
    return (this.calls.slots * spanMs) / Math.max(slotMs, 0.001);
  }
}
