import type { Key } from '../core/keys.js';
import type { KeyedStore } from '../state/keyed-store.js';
import type { Operator, OperatorContext, Output } from './operator.js';

interface Saved {
  readonly watermark: number;
  /** The ttl that the schedule was made for. */
  readonly ttlMs: number | undefined;
}

/** Keys wait in this many coarse slots, and get an exact one only when their turn is near. */
const COARSE_SLOTS = 64;
const NO_VALUES: readonly never[] = [];

/**
 * The `ttl` of an operator that keeps its state in slot 0. A key's state is deleted when the
 * watermark, or the time of the key's next record, is `ttlMs` past its last record.
 *
 * A record only notes its time. When a key's turn in the schedule comes, it is deleted, or, if it
 * has been seen since, given a later turn.
 */
export class Expiry {
  private readonly lastSeen: KeyedStore<number>;
  private readonly schedule: KeyedStore<never>;
  private watermark: number;
  private scheduledTtlMs: number | undefined;

  /** `onDelete` is called whenever entry numbers of `state` may have changed their meaning. */
  constructor(
    private readonly ttlMs: number,
    private readonly state: KeyedStore<unknown>,
    context: OperatorContext,
    private readonly onDelete?: () => void,
  ) {
    this.lastSeen = context.store(1, 'lastSeen');
    this.schedule = context.store(0, 'schedule');
    const saved = context.restored as Saved | undefined;
    this.watermark = saved?.watermark ?? -Infinity;
    this.scheduledTtlMs = saved?.ttlMs;
  }

  /** Before a record is applied. */
  deleteIfStale(key: Key, time: number): void {
    const seen = this.lastSeenOf(key);
    if (seen === undefined || seen + this.ttlMs > time) return;
    this.state.slot(0).delete(key);
    this.onDelete?.();
  }

  /** After a record was applied. A late one counts as if it had come at the watermark. */
  touch(key: Key, time: number): void {
    const seen = Math.max(time, this.watermark);
    const slot = this.lastSeen.slot(0);
    const entry = slot.edit(key);
    if (entry >= 0) slot.values[entry] = Math.max(slot.values[entry], seen);
    else {
      slot.add(key, [seen]);
      this.plan(key, seen);
    }
  }

  /** The end of input is no passing of time: it leaves the state for the next run. */
  advance(watermark: number): void {
    if (watermark < Infinity && watermark > this.watermark) this.watermark = watermark;
  }

  dueAt(): number {
    return this.scheduledTtlMs === this.ttlMs ? this.schedule.firstSlot() : -Infinity;
  }

  expire(watermark: number): void {
    const { schedule } = this;
    this.advance(watermark);
    if (this.watermark === -Infinity) return;
    if (this.scheduledTtlMs !== this.ttlMs) this.planAll();
    while (schedule.firstSlot() <= this.watermark) {
      for (const { keys, entries } of schedule.takeFirstSlot()) {
        for (const entry of entries) this.review(keys[entry]);
        this.release();
      }
    }
  }

  save(): Saved {
    return { watermark: this.watermark, ttlMs: this.scheduledTtlMs };
  }

  private review(key: Key): void {
    const seen = this.lastSeenOf(key);
    if (seen === undefined) return;
    if (seen + this.ttlMs > this.watermark) this.plan(key, seen);
    else for (const store of [this.state, this.lastSeen]) store.slot(0).delete(key);
  }

  private plan(key: Key, seen: number): void {
    const at = seen + this.ttlMs;
    const stepMs = Math.ceil(this.ttlMs / COARSE_SLOTS);
    const coarse = Math.floor(at / stepMs) * stepMs;
    const slot = this.schedule.slot(coarse > this.watermark ? coarse : at);
    if (slot.find(key) < 0) slot.add(key, NO_VALUES);
  }

  /** For state that was saved with another ttl, or with none, in which case its time starts now. */
  private planAll(): void {
    for (const { keys, entries } of this.state.entries()) {
      for (const entry of entries) {
        const seen = this.lastSeenOf(keys[entry]);
        if (seen === undefined) this.touch(keys[entry], this.watermark);
        else this.plan(keys[entry], seen);
      }
      this.release();
    }
    this.scheduledTtlMs = this.ttlMs;
  }

  private lastSeenOf(key: Key): number | undefined {
    const slot = this.lastSeen.slot(0);
    const entry = slot.find(key);
    return entry < 0 ? undefined : slot.values[entry];
  }

  private release(): void {
    for (const store of [this.state, this.lastSeen, this.schedule]) store.release();
    this.onDelete?.();
  }
}

/** What an operator with a ttl adds to itself, beside its calls of `deleteIfStale` and `touch`. */
export function expiryMethods(expiry: Expiry): {
  dueAt(): number;
  onDue(watermark: number): [];
  save(): Saved;
} {
  return {
    dueAt: () => expiry.dueAt(),
    onDue(watermark) {
      expiry.expire(watermark);
      return [];
    },
    save: () => expiry.save(),
  };
}

/** An operator that does nothing but `apply` each record, with a ttl. */
export function expiring<In, Out>(
  apply: (record: In, out: Output<Out>) => void,
  expiry: Expiry,
): Operator<In, Out> {
  return {
    ...expiryMethods(expiry),
    onRecord(record, out) {
      expiry.deleteIfStale(out.key, out.time);
      apply(record, out);
      expiry.touch(out.key, out.time);
    },
    onWatermark(watermark, out) {
      expiry.advance(watermark);
      out.advance(watermark);
    },
  };
}
