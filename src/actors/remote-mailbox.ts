/**
 * How `tell` reserves room in a mailbox on another thread.
 *
 * 1. A sender with no lease sends one letter unpaid. Its later letters wait behind that one.
 * 2. The owner admits or refuses that letter, and answers with a lease on more room.
 * 3. The sender pays for letters out of the lease, and their `tell` resolves at once.
 * 4. The sender's next flush carries those letters and ends the lease, used up or not. So an idle
 *    sender never holds room that a busy one needs.
 */
import { Fifo } from '../core/fifo.js';
import { type Deferred, deferred, RESOLVED } from '../core/promises.js';
import type { Lease } from '../mailbox/bounded-queue.js';
import { sizeOf } from '../mailbox/size.js';
import type { Letter } from './behavior.js';

interface Waiting {
  readonly letter: Letter;
  readonly admitted: Deferred<void>;
}

/** The sender's side of that protocol, for one actor. */
export class RemoteMailbox {
  private hasLease = false;
  private count = 0;
  private bytes = 0;
  private paid: Letter[] = [];
  private unpaid: Waiting | undefined;
  private readonly waiting = new Fifo<Waiting>();

  constructor(readonly name: string) {}

  /** True if nothing would be lost by forgetting this object. */
  get isIdle(): boolean {
    return !this.hasLease && !this.unpaid && this.waiting.length === 0;
  }

  put(letter: Letter): Promise<void> {
    if (this.waiting.length === 0 && this.pay(letter)) return RESOLVED;
    const admitted = deferred();
    this.waiting.push({ letter, admitted });
    return admitted.promise;
  }

  /** What to send now, if anything. If `unpaid`, that is the last of the letters. */
  flush(): { letters: Letter[]; unpaid: boolean } | undefined {
    if (this.unpaid || this.isIdle) return undefined;
    const letters = this.paid;
    this.endLease();
    this.unpaid = this.waiting.shift();
    if (this.unpaid) letters.push(this.unpaid.letter);
    return { letters, unpaid: this.unpaid !== undefined };
  }

  /** The owner's answer to the unpaid letter. */
  granted(lease: Lease, refusal: unknown): void {
    if (refusal) this.unpaid?.admitted.reject(refusal);
    else this.unpaid?.admitted.resolve();
    this.unpaid = undefined;
    this.hasLease = lease.count > 0 || lease.bytes > 0;
    this.count = lease.count;
    this.bytes = lease.bytes;
    for (let next = this.waiting.peek(); next && this.pay(next.letter); next = this.waiting.peek()) {
      this.waiting.shift();
      next.admitted.resolve();
    }
  }

  /**
   * The owner's thread has died. What was sent may have been handled, so it is not sent again.
   * Gives the letters that had room in the lost mailbox but had not left.
   */
  reset(): Letter[] {
    const unsent = this.paid;
    this.endLease();
    this.unpaid?.admitted.resolve();
    this.unpaid = undefined;
    return unsent;
  }

  /** The actor has stopped, as has the system. Gives all letters that had not left. */
  close(): Letter[] {
    const unsent = this.reset();
    for (const { letter, admitted } of this.waiting.drain()) {
      unsent.push(letter);
      admitted.resolve();
    }
    return unsent;
  }

  private endLease(): void {
    this.hasLease = false;
    this.count = 0;
    this.paid = [];
  }

  private pay(letter: Letter): boolean {
    if (this.count <= 0) return false;
    const bytes = this.bytes === Infinity ? 0 : sizeOf(letter.message);
    if (bytes > this.bytes) return false;
    this.count--;
    this.bytes -= bytes;
    this.paid.push(letter);
    return true;
  }
}
