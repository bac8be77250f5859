import { MillraceError, show } from '../../core/errors.js';
import { Fifo } from '../../core/fifo.js';
import type { Executor } from '../../core/platform.js';
import { isPromise, Wakeup } from '../../core/promises.js';
import type { Origin } from '../../plan/graph.js';
import { failedBy } from './feed.js';
import { isIterable } from './iterable.js';
import { Refill } from './refill.js';
import type { Supply } from './replay-feed.js';

/** Larger blocks would be no faster, and would let the function run further ahead of a slow reader. */
const MAX_BLOCK_RECORDS = 1024;

/** Skipping what is committed gives the event loop a turn this often. */
const SKIPS_BETWEEN_TURNS = 16_384;

/** The records of an array, or of the iterable, async iterable or Node stream that a function gives. */
export class FunctionSupply implements Supply {
  ending: Supply['ending'];
  private readonly buffer = new Fifo<unknown>();
  private readonly abort = new AbortController();
  private readonly room = new Wakeup();
  private readonly refill: Refill;
  private wanted = 1;
  private toSkip: number;
  private reading: Promise<void> | undefined;
  private iterable: unknown;

  constructor(
    private readonly name: string,
    private readonly origin: Origin & { type: 'function' },
    /** How many of its records earlier runs have committed. */
    private readonly offset: number,
    private readonly executor: Executor,
    private readonly wake: () => void,
  ) {
    this.refill = new Refill(executor, wake);
    this.toSkip = origin.resume === 'own' ? 0 : offset;
    if (origin.length !== undefined && origin.length < offset) throw this.shrank(origin.length);
  }

  get buffered(): number {
    return this.buffer.length;
  }

  get isFlowing(): boolean {
    return this.refill.isUnderWay;
  }

  get isReady(): boolean {
    return this.reading !== undefined && this.toSkip === 0 && !this.room.isAwaited;
  }

  pull(wanted: number): unknown[] {
    const size = Math.min(wanted, MAX_BLOCK_RECORDS);
    this.wanted = size;
    if (!this.ending && !this.reading) {
      this.reading = this.read();
      this.wake(); // It may turn out to be quiet.
    }
    if (this.refill.isUnderWay && this.buffer.length < size && !this.ending) return [];
    if (this.room.isAwaited) this.refill.begin();
    this.room.notify();
    return this.buffer.drain(size);
  }

  async close(): Promise<void> {
    if (!this.ending) {
      this.ending = 'cut';
      this.abort.abort();
      this.room.notify();
      this.destroyStream();
    }
    await this.reading;
  }

  /** An iterator can't be ended while it waits for a record, but a Node stream can. */
  private destroyStream(): void {
    (this.iterable as { destroy?(): void } | undefined)?.destroy?.();
  }

  private async read(): Promise<void> {
    try {
      const opened = this.origin.open({ offset: this.offset, signal: this.abort.signal });
      const iterable = isPromise(opened) ? await opened : opened;
      this.iterable = iterable;
      if (this.ending) this.destroyStream();
      if (!isIterable(iterable)) this.ending ??= { error: this.notIterable(iterable) };
      else if (Symbol.asyncIterator in iterable) {
        for await (const record of iterable) {
          if (this.accept(record)) await this.room.wait();
          if (this.ending) break;
        }
      } else {
        for (const record of iterable) {
          if (this.accept(record)) await this.room.wait();
          if (this.ending) break;
        }
      }
      this.ending ??= this.toSkip > 0 ? { error: this.shrank(this.offset - this.toSkip) } : 'exhausted';
    } catch (cause) {
      // Even an error of ours is wrapped: it is another job's, whose output this function reads.
      this.ending ??= { error: failedBy(this.name, cause) };
    }
    this.wake();
  }

  /** Tells whether to wait for `room` now. */
  private accept(record: unknown): boolean {
    if (this.ending) return false;
    if (this.toSkip > 0) {
      if (this.toSkip === 1) this.wake(); // From here on it can be quiet.
      if (--this.toSkip % SKIPS_BETWEEN_TURNS !== 0) return false;
      this.executor.schedule(() => this.room.notify());
      return true;
    }
    this.buffer.push(record);
    if (this.buffer.length === 1) this.wake();
    return this.buffer.length >= this.wanted;
  }

  private shrank(length: number): MillraceError {
    const { name: operator, offset } = this;
    const message = `source "${operator}" ended after ${length} records, but ${offset} of its records are committed in the stateDir`;
    return new MillraceError('SOURCE_CHANGED', message, { operator });
  }

  private notIterable(value: unknown): MillraceError {
    const expected = 'an iterable, an async iterable or a Node stream';
    return new MillraceError(
      'BAD_SOURCE',
      `source "${this.name}" must return ${expected}, got ${show(value)}`,
    );
  }
}
