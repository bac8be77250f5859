import { Fifo } from '../../core/fifo.js';
import type { Calls } from '../../operators/async/caller.js';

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
/** The share of records that reach the stage is judged by about this many of them, or of the sources'. */
const SAMPLE = { reached: 32, sent: 16_384 };

/** Works out, from one stage's reports, whether it has room for another block, and for how large a one. */
export class CallGate {
  /** The blocks that have not reached it, and those that wait in it. */
  private readonly coming = new Fifo<Passage>();
  private readonly parked = new Fifo<Passage>();
  private comingRecords = 0;
  private status = { records: 0, waiting: 0, free: 1, slotMs: Infinity, isBusy: false };
  /** Recent source records, and the records that reached the stage for them. */
  private sent = 1;
  private reached = 1;
  /** How long a block takes to get there. */
  private leadMs = 0;

  constructor(
    readonly calls: Calls,
    private readonly onParking: (passage: Passage, change: 1 | -1) => void,
  ) {}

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
    const expected = (this.comingRecords * this.reached) / this.sent;
    return waiting + expected + this.share <= free + soon + this.queue;
  }

  /** In source records. */
  get blockSize(): number {
    const { share } = this;
    const size = Math.floor((share * this.sent) / this.reached);
    return Math.max(1, Math.min(size, Math.max(share, MAX_SPARSE_BLOCK)));
  }

  issued(passage: Passage): void {
    this.coming.push(passage);
    this.comingRecords += passage.size;
  }

  hear(mail: CallsMail, nowMs: number): void {
    const { coming, parked } = this;
    let sent = 0;
    while ((coming.peek()?.number ?? Infinity) <= mail.arrived) {
      const passage = coming.shift() as Passage;
      sent += passage.size;
      this.leadMs += (nowMs - passage.issuedMs - this.leadMs) / 4;
      parked.push(passage);
      this.onParking(passage, 1);
    }
    while ((parked.peek()?.number ?? Infinity) <= mail.settled) this.onParking(parked.shift() as Passage, -1);
    this.comingRecords -= sent;

    const reached = mail.records - this.status.records;
    const kept = SAMPLE.reached / (SAMPLE.reached + reached) / (1 + sent / SAMPLE.sent);
    this.sent = this.sent * kept + sent;
    this.reached = Math.max(1, this.reached * kept + reached);
    this.status = mail;
  }

  /** How many records may wait for a slot. It starts small, as the first calls may not be typical. */
  private get queue(): number {
    const { slotMs, records, waiting } = this.status;
    if (slotMs >= SLOW_MS) return 0;
    return Math.floor(Math.min(this.callsIn(QUEUE_MS, slotMs), records - waiting, MAX_QUEUE));
  }

  /** How many records a block should bring. */
  private get share(): number {
    const ofSlots = Math.min(Math.floor(this.calls.slots / 64), this.status.records);
    return Math.max(1, Math.floor(this.queue / 4), ofSlots);
  }

  private callsIn(spanMs: number, slotMs: number): number {
    return (this.calls.slots * spanMs) / Math.max(slotMs, 0.001);
  }
}
