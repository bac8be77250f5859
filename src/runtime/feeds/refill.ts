import type { Executor } from '../../core/platform.js';

/**
 * A producer that was held back needs a turn of the event loop to fill its buffer again. Until it
 * has had that turn, a small block or the end of an epoch would be premature.
 */
export class Refill {
  isUnderWay = false;

  constructor(
    private readonly executor: Executor,
    private readonly onEnd: () => void,
  ) {}

  begin(): void {
    if (this.isUnderWay) return;
    this.isUnderWay = true;
    // The microtask puts this behind the producer, which is waiting on a promise.
    queueMicrotask(() =>
      this.executor.schedule(() => {
        this.isUnderWay = false;
        this.onEnd();
      }),
    );
  }
}
