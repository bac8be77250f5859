/** Returned by hot paths that have nothing to wait for, to spare them a new promise. */
export const RESOLVED: Promise<void> = Promise.resolve();

export interface Deferred<T> {
  readonly promise: Promise<T>;
  resolve(value: T): void;
  reject(error: unknown): void;
}

/** `Promise.withResolvers`, which Node 20 lacks. */
export function deferred<T = void>(): Deferred<T> {
  let resolve!: (value: T) => void;
  let reject!: (error: unknown) => void;
  const promise = new Promise<T>((onValue, onError) => {
    resolve = onValue;
    reject = onError;
  });
  return { promise, resolve, reject };
}

export function isPromise(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | undefined)?.then === 'function';
}

/** Lets any number of callers wait for "something changed", and then look for themselves. */
export class Wakeup {
  private next: Deferred<void> | undefined;

  get isAwaited(): boolean {
    return this.next !== undefined;
  }

  wait(): Promise<void> {
    this.next ??= deferred();
    return this.next.promise;
  }

  notify(): void {
    this.next?.resolve();
    this.next = undefined;
  }
}
