import type { Key } from '../../core/keys.js';
import type { KeyedStore } from '../../state/keyed-store.js';
import { KeyedValues } from '../../state/keyed-values.js';
import type { OperatorContext } from '../operator.js';

/** Graves are cleared in steps of this length, so that few slots are needed. */
const STEP_MS = 1000;

/** When keys were deleted, for as long as an older record may still come and must not bring one back. */
export class Graves {
  private readonly times: KeyedValues<number>;
  private readonly schedule: KeyedStore<never>;

  constructor(private readonly context: OperatorContext) {
    this.times = new KeyedValues(context.store(1, 'graves'));
    this.schedule = context.store(0, 'clearings');
  }

  /**
   * True if the key was deleted after `time`. A grave below the record's own watermark doesn't
   * count, because whether it has been cleared yet depends on timing.
   */
  outdates(key: Key, time: number, recordWatermark: number): boolean {
    const deletedAt = this.times.get(key) ?? -Infinity;
    return deletedAt > time && deletedAt >= recordWatermark;
  }

  add(key: Key, time: number): void {
    if (time <= (this.times.get(key) ?? -Infinity)) return;
    this.times.set(key, time);
    const slot = this.schedule.slot((Math.floor(time / STEP_MS) + 1) * STEP_MS);
    if (slot.find(key) < 0) slot.add(key, []);
  }

  dueAt(): number {
    return this.schedule.firstSlot();
  }

  clear(watermark: number): void {
    for (let due = this.dueAt(); due <= watermark && due < Infinity; due = this.dueAt()) {
      for (const { keys, entries } of this.schedule.takeFirstSlot()) {
        for (const entry of entries) {
          if ((this.times.get(keys[entry]) ?? due) < due) this.times.delete(keys[entry]);
        }
        this.context.release();
      }
    }
  }
}
