import type { Wakeup } from '../../core/promises.js';

/** A queue that a reader pulls from. */
export interface Pullable<T> {
  /** The next items, if there are any now. */
  take(): readonly T[] | undefined;
  /** Set once nothing more will be added. The reader gets its error after the last item. */
  outcome(): { readonly error?: unknown } | undefined;
  readonly news: Wakeup;
  /** The reader has left, or has read everything. */
  leave(): void;
}

const DONE: IteratorReturnResult<undefined> = { done: true, value: undefined };

/** Unlike an async generator, this costs one promise an item, and can be left while it waits. */
export function pullIterator<T>(queue: Pullable<T>): AsyncIterableIterator<T> {
  let items: readonly T[] = [];
  let position = 0;
  let hasLeft = false;

  function leave(): Promise<IteratorResult<T>> {
    if (!hasLeft) {
      hasLeft = true;
      items = [];
      queue.leave();
      queue.news.notify();
    }
    return Promise.resolve(DONE);
  }

  function next(): Promise<IteratorResult<T>> {
    if (position < items.length) return Promise.resolve({ done: false, value: items[position++] });
    if (hasLeft) return Promise.resolve(DONE);
    items = queue.take() ?? [];
    position = 0;
    if (items.length > 0) return next();
    const outcome = queue.outcome();
    if (!outcome) return queue.news.wait().then(next);
    const done = leave();
    return outcome.error ? Promise.reject(outcome.error) : done;
  }

  return {
    next,
    return: leave,
    [Symbol.asyncIterator]() {
      return this;
    },
  };
}
