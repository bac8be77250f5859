import type { Key } from '../core/keys.js';
import type { KeyedStore } from '../state/keyed-store.js';
import type { OperatorContext } from './operator.js';

/** An alarm waits in a slot that is early by at most this share of the time that is left. */
const PRECISION = 1 / 16;
const NO_VALUES: readonly never[] = [];

/**
 * At most one alarm for each key, kept in state. They ring in order of time, and then of key.
 *
 * A slot for each millisecond would be costly, so a distant alarm waits in a coarse slot, and moves
 * to a finer one when that comes up. Putting an alarm off only notes its new time, which is looked
 * at when its slot comes up.
 */
export class Alarms {
  private readonly times: KeyedStore<number>;
  private readonly wheel: KeyedStore<never>;

  constructor(context: OperatorContext, name: string) {
    this.times = context.store(1, `${name}Alarms`);
    this.wheel = context.store(0, `${name}Wheel`);
  }

  /** No alarm rings before this. */
  get next(): number {
    return this.wheel.firstSlot();
  }

  timeOf(key: Key): number {
    const slot = this.times.slot(0);
    const entry = slot.find(key);
    return entry < 0 ? Infinity : slot.values[entry];
  }

  /** `Infinity` cancels it. Otherwise `at` is after `now`, and no slot after `now` has been taken. */
  set(key: Key, at: number, now: number): void {
    const before = this.timeOf(key);
    if (at === before) return;
    const slot = this.times.slot(0);
    if (at === Infinity) slot.delete(key);
    else if (before === Infinity) slot.add(key, [at]);
    else slot.values[slot.edit(key)] = at;
    if (at < before) this.place(key, at, now);
  }

  /** Takes the slot at `next`, and gives the keys whose alarm is at just that time. They have none afterwards. */
  *ring(now: number, onPage: () => void): Generator<Key> {
    for (const { slot: time, keys, entries } of this.wheel.takeFirstSlot()) {
      for (const entry of entries) {
        const key = keys[entry];
        const at = this.timeOf(key);
        if (at === time) {
          this.times.slot(0).delete(key);
          yield key;
        } else if (at < Infinity) this.place(key, at, now === Infinity ? time : now);
      }
      onPage();
    }
  }

  private place(key: Key, at: number, now: number): void {
    const stepMs = 2 ** Math.floor(Math.log2((at - now) * PRECISION));
    const slot = this.wheel.slot(stepMs > 1 && stepMs < Infinity ? Math.floor(at / stepMs) * stepMs : at);
    if (slot.find(key) < 0) slot.add(key, NO_VALUES);
  }
}
