import { Fifo } from '../core/fifo.js';
import { anInteger, oneOf, type Rules } from '../core/options.js';
import type { Cancel } from '../core/platform.js';

/** What a full mailbox does with one more message. */
export type Overflow = 'wait' | 'drop-newest' | 'drop-oldest' | 'fail';

export interface Limits {
  readonly capacity: number;
  /** `Infinity` if only the count is bounded. A message larger than this still enters an empty queue. */
  readonly bytes: number;
  readonly overflow: Overflow;
}

export const limitRules = {
  capacity: anInteger(1),
  bytes: anInteger(1),
  overflow: oneOf('wait', 'drop-newest', 'drop-oldest', 'fail'),
} satisfies Rules;

/** Room that a queue has set aside for a sender on another thread. */
export interface Lease {
  readonly count: number;
  readonly bytes: number;
}

interface Waiter<T> {
  readonly item: T;
  /** `undefined` once the sender has given up. */
  admitted: (() => void) | undefined;
}

export interface QueueHooks<T> {
  sizeOf?(item: T): number;
  onDrop?(item: T): void;
}

/** A queue with a bound on its items and bytes, and a line of senders that wait for room. */
export class BoundedQueue<T> {
  private readonly items = new Fifo<T>();
  private readonly sizes = new Fifo<number>();
  private readonly waiters = new Fifo<Waiter<T>>();
  private leasedCount = 0;
  private leasedBytes = 0;
  bytes = 0;
  waiting = 0;
  dropped = 0;

  constructor(
    readonly limits: Limits,
    private readonly hooks: QueueHooks<T> = {},
  ) {}

  get length(): number {
    return this.items.length;
  }

  /** Adds `item`, or drops one as the overflow policy says. False if the sender must wait or fail. */
  tryPush(item: T): boolean {
    const bytes = this.weigh(item);
    if (this.waiting > 0 || !this.fits(bytes)) {
      const { overflow } = this.limits;
      if (overflow === 'wait' || overflow === 'fail') return false;
      if (overflow === 'drop-newest') {
        this.drop(item);
        return true;
      }
      while (!this.fits(bytes)) this.drop(this.remove());
    }
    this.add(item, bytes);
    return true;
  }

  /** Puts a sender in line, after `tryPush` has refused it. `admitted` is called once `item` is in. */
  wait(item: T, admitted: () => void): Cancel {
    const waiter: Waiter<T> = { item, admitted };
    this.waiters.push(waiter);
    this.waiting++;
    return () => {
      if (!waiter.admitted) return;
      waiter.admitted = undefined;
      this.waiting--;
      this.admit();
    };
  }

  /** The oldest item. The queue must not be empty. */
  take(): T {
    const item = this.remove();
    if (this.waiting > 0) this.admit();
    return item;
  }

  takeMany(limit: number): T[] {
    const items = this.items.drain(limit);
    for (const bytes of this.sizes.drain(limit)) this.bytes -= bytes;
    this.admit();
    return items;
  }

  /** Sets aside up to half of the queue, so that its sender can fill one half while the other is read. */
  lease(): Lease {
    const { capacity, bytes, overflow } = this.limits;
    // A sender must hear of each refusal, so it gets no lease. One whose messages may be dropped needs no room.
    if (overflow === 'fail' || this.waiting > 0) return { count: 0, bytes: 0 };
    if (overflow !== 'wait') return { count: Math.max(capacity, 1024), bytes: Infinity };
    const lease = {
      count: Math.min(capacity - this.length - this.leasedCount, Math.floor(capacity / 2)),
      bytes: Math.max(0, Math.min(bytes - this.bytes - this.leasedBytes, Math.floor(bytes / 2))),
    };
    this.reserve(lease, 1);
    return lease;
  }

  /** Ends a lease: `items` take the room that was used, and the rest is free again. */
  settle(lease: Lease, items: readonly T[]): void {
    if (this.limits.overflow === 'wait') {
      this.reserve(lease, -1);
      for (const item of items) this.add(item, this.weigh(item));
      this.admit();
    } else for (const item of items) this.tryPush(item);
  }

  private reserve(lease: Lease, sign: 1 | -1): void {
    this.leasedCount += sign * lease.count;
    if (lease.bytes !== Infinity) this.leasedBytes += sign * lease.bytes;
  }

  private admit(): void {
    for (let next = this.waiters.peek(); next; next = this.waiters.peek()) {
      const { item, admitted } = next;
      const bytes = this.weigh(item);
      if (admitted && !this.fits(bytes)) return;
      this.waiters.shift();
      if (!admitted) continue;
      next.admitted = undefined;
      this.waiting--;
      this.add(item, bytes);
      admitted();
    }
  }

  private weigh(item: T): number {
    return this.limits.bytes === Infinity ? 0 : (this.hooks.sizeOf?.(item) ?? 0);
  }

  private fits(bytes: number): boolean {
    const count = this.items.length + this.leasedCount;
    if (count >= this.limits.capacity) return false;
    return count === 0 || this.bytes + this.leasedBytes + bytes <= this.limits.bytes;
  }

  private add(item: T, bytes: number): void {
    this.items.push(item);
    if (this.limits.bytes === Infinity) return;
    this.sizes.push(bytes);
    this.bytes += bytes;
  }

  private remove(): T {
    this.bytes -= this.sizes.shift() ?? 0;
    return this.items.shift() as T;
  }

  private drop(item: T): void {
    this.dropped++;
    this.hooks.onDrop?.(item);
  }
}
