import { MillraceError } from '../../core/errors.js';
import { Fifo } from '../../core/fifo.js';
import { anInteger, aSignal, checkOptions, oneOf } from '../../core/options.js';
import { Wakeup } from '../../core/promises.js';
import { pullIterator } from './pull-iterator.js';
import type { Spooled } from './spool.js';
import { SpooledPort } from './spooled-port.js';

/** The argument of `subscribe`. */
export interface SubscribeOptions {
  /** How many records this reader may fall behind. Default: 1,024. */
  readonly capacity?: number;
  /** What happens then. Default: `'drop-oldest'`. */
  readonly overflow?: 'drop-oldest' | 'drop-newest' | 'fail';
  /** Ends the loop, without an error. */
  readonly signal?: AbortSignal;
}

/**
 * A stream that readers join and leave. They never slow the job.
 *
 * @example
 * for await (const order of job.outputs.large.subscribe({ signal })) notify(order);
 */
export interface LiveOutput<T> {
  /** The records that are released from now on. */
  subscribe(options?: SubscribeOptions): AsyncIterableIterator<T>;
}

interface Subscriber extends Required<Omit<SubscribeOptions, 'signal'>> {
  backlog: Fifo<unknown>;
  readonly news: Wakeup;
  ending: { readonly error?: unknown } | undefined;
}

export class LivePort extends SpooledPort {
  dropped = 0;
  private readonly subscribers = new Set<Subscriber>();
  private isDelivering = false;

  readonly handle: LiveOutput<unknown> = { subscribe: (options) => this.subscribe(options) };

  protected onNews(): void {
    if (!this.isDelivering) this.deliver();
  }

  /** One commit can hold more than a reader's capacity, so one that is keeping up gets a turn to read it. */
  private deliver(): void {
    const batches: (readonly unknown[])[] = [];
    for (let count = 0; count < this.setup.tuning.spillRecords && this.spool.releasedRecords > 0; ) {
      batches.push((this.spool.take() as Spooled).records);
      count += batches[batches.length - 1].length;
    }
    for (const subscriber of this.subscribers) {
      const isKeepingUp = subscriber.news.isAwaited;
      for (const batch of batches) for (const record of batch) subscriber.backlog.push(record);
      if (!isKeepingUp) this.trim(subscriber);
      subscriber.news.notify();
    }
    this.isDelivering = batches.length > 0;
    if (!this.isDelivering) return;
    queueMicrotask(() =>
      this.setup.executor.schedule(() => {
        for (const subscriber of this.subscribers) this.trim(subscriber);
        this.deliver();
      }),
    );
  }

  private trim(subscriber: Subscriber): void {
    const { backlog, capacity, overflow } = subscriber;
    const excess = backlog.length - capacity;
    if (excess <= 0) return;
    if (overflow === 'drop-oldest') backlog.drain(excess);
    else {
      subscriber.backlog = new Fifo();
      for (const record of backlog.drain(capacity)) subscriber.backlog.push(record);
    }
    const behind = `a subscriber of the output "${this.setup.name}" is more than ${capacity} records behind`;
    if (overflow === 'fail') {
      subscriber.ending = { error: new MillraceError('MAILBOX_FULL', behind) };
      this.subscribers.delete(subscriber);
    } else if (this.dropped === 0) {
      this.setup.warn(new MillraceError('DROPPED', `${behind} and loses some; stats() counts them`));
    }
    this.dropped += excess;
  }

  private subscribe(options: SubscribeOptions = {}): AsyncIterableIterator<unknown> {
    const rules = {
      capacity: anInteger(1),
      overflow: oneOf('drop-oldest', 'drop-newest', 'fail'),
      signal: aSignal,
    };
    checkOptions('subscribe', options, rules);
    const { capacity = 1024, overflow = 'drop-oldest', signal } = options;
    const subscriber: Subscriber = {
      capacity,
      overflow,
      backlog: new Fifo(),
      news: new Wakeup(),
      ending: undefined,
    };
    this.subscribers.add(subscriber);

    const onAbort = (): void => void iterator.return?.();
    const iterator = pullIterator({
      take: () => subscriber.backlog.drain(1),
      outcome: () => subscriber.ending ?? (this.spool.releasedRecords === 0 ? this.outcome : undefined),
      news: subscriber.news,
      leave: () => {
        this.subscribers.delete(subscriber);
        signal?.removeEventListener('abort', onAbort);
      },
    });
    if (signal?.aborted) onAbort();
    else signal?.addEventListener('abort', onAbort);
    return iterator;
  }
}
