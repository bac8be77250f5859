import { aDuration, type Duration, toMs } from '../core/duration.js';
import { check, oneOf, rule } from '../core/options.js';
import type { Cancel } from '../core/platform.js';
import { behaviorIdOf } from './actor.js';
import type { Cell } from './cell.js';
import type { Host } from './host.js';
import { ActorRef, stoppedError } from './ref.js';
import type { SpawnOptions } from './types.js';

const aRef = rule('a ref', (value) => typeof (value as ActorRef | null)?.tell === 'function');

/** One life of an actor, from `init` to its stop or restart, as the actor itself sees it. */
export class ActorContext {
  readonly self: ActorRef;
  readonly #cell: Cell;
  readonly #abort = new AbortController();
  readonly #timers = new Set<Cancel>();

  constructor(
    cell: Cell,
    readonly life: number,
  ) {
    this.#cell = cell;
    this.self = new ActorRef(cell.host.system, cell.spec.id, cell.host.thread, cell.spec.name);
  }

  get signal(): AbortSignal {
    return this.#abort.signal;
  }

  get host(): Host {
    return this.#cell.host;
  }

  async spawn(definition: unknown, argument?: unknown, options?: SpawnOptions): Promise<ActorRef> {
    if (this.signal.aborted) throw stoppedError(this.self.name);
    const { home, system } = this.host;
    const child = await home.spawn(this.self.id, this.life, behaviorIdOf(definition), argument, options);
    return new ActorRef(system, child.id, child.thread, child.name);
  }

  watch(ref: ActorRef, type: string): void {
    check('watch', 'its first argument', ref, aRef);
    this.#checkType('watch', type);
    void this.host.home.watch(this.self.id, this.life, type, {
      id: ref.id,
      thread: ref.thread,
      name: ref.name,
    });
  }

  after(delay: Duration, type: string, message?: unknown): Cancel {
    check('after', 'the delay', delay, aDuration);
    this.#checkType('after', type);
    let cancelled = false;
    const cancelTimer = this.timer(toMs(delay), () =>
      this.#cell.notify(this.life, { type, message }, () => cancelled),
    );
    return () => {
      cancelled = true;
      cancelTimer();
    };
  }

  reject(error: unknown): void {
    this.#cell.reject(this, error);
  }

  stop(): void {
    this.#cell.exit(this, undefined);
  }

  // The rest is for the runtime's own actors.

  /** Calls `callback` later, unless this life has ended. */
  timer(delayMs: number, callback: () => void): Cancel {
    if (this.signal.aborted) return () => {};
    const cancelTimer = this.host.clock.after(delayMs, () => {
      this.#timers.delete(cancelTimer);
      callback();
    });
    this.#timers.add(cancelTimer);
    return () => {
      this.#timers.delete(cancelTimer);
      cancelTimer();
    };
  }

  /** Says that `Behavior.next` may have a letter now. */
  wake(): void {
    this.#cell.wake();
  }

  /** Crashes the actor from outside a handler. */
  fail(error: unknown): void {
    this.#cell.exit(this, { error });
  }

  end(): void {
    for (const cancel of this.#timers) cancel();
    this.#timers.clear();
    this.#abort.abort(stoppedError(this.self.name));
  }

  #checkType(where: string, type: string): void {
    if (!Object.hasOwn(this.#cell.behavior.on, type)) {
      check(where, 'the message type', type, oneOf(...Object.keys(this.#cell.behavior.on)));
    }
  }
}
