import type { Address } from '../../actors/behavior.js';
import { Fifo } from '../../core/fifo.js';
import { fromParcel, type Parcel } from '../../core/parcel.js';
import type { Offer, Post } from '../dataflow/mail.js';
import { RAMP_BLOCKS } from '../pace.js';
import type { Feed } from './feed.js';

/** The blocks that the readers of a `source()` have offered, in the order in which they came. */
export class ReaderFeed implements Feed {
  readers: readonly Address[] = [];
  private offers = new Fifo<{ readonly reader: Address; readonly offer: Offer }>();
  private post: Post | undefined;
  private readAhead = 1;
  /** How many blocks each reader has given in this generation. */
  private readonly taken = new Map<string, number>();
  private isClosed = false;

  constructor(private readonly isBounded: boolean) {}

  get isFlowing(): boolean {
    return this.isBounded && !this.isClosed;
  }

  /** Begins a generation, whose readers go on from the last commit. */
  start(post: Post, readAhead: number): void {
    this.offers = new Fifo();
    this.post = post;
    this.readAhead = readAhead;
    this.taken.clear();
    if (!this.isClosed) for (const reader of this.readers) post(reader, { blocks: 1, size: 1 });
  }

  put(reader: Address, offer: Offer): void {
    this.offers.push({ reader, offer });
  }

  next(size: number): Offer | undefined {
    const next = this.isClosed ? undefined : this.offers.shift();
    if (!next) return undefined;
    const { reader, offer } = next;
    if (offer.kind === 'failure') return { ...offer, error: fromParcel(offer.error as Parcel) };
    const taken = (this.taken.get(reader.id) ?? 0) + 1;
    this.taken.set(reader.id, taken);
    this.post?.(reader, { blocks: taken === RAMP_BLOCKS ? this.readAhead : 1, size });
    return offer;
  }

  commit(): void {}

  /** What the readers have read ahead can be read again, so it is left. */
  async close(): Promise<void> {
    this.isClosed = true;
  }
}
