import { Expiry } from '../expiry.js';
import type { Operator, OperatorContext } from '../operator.js';
import { synchronous } from '../synchronous.js';
import type { TableChange } from './change.js';
import { Graves } from './graves.js';
import { storedRows } from './stored-rows.js';

export interface LatestSettings<T> {
  readonly deleteWhen: ((record: T) => unknown) | undefined;
  readonly ttlMs: number | undefined;
}

/** An entry has the record and its time. */
const WIDTH = 2;

/** A table of each key's newest record: by time, and then by arrival. */
export function latest<T>(
  { deleteWhen, ttlMs }: LatestSettings<T>,
  context: OperatorContext,
): Operator<T, TableChange> {
  const store = context.store<unknown>(WIDTH);
  const graves = new Graves(context);
  const expiry = ttlMs === undefined ? undefined : new Expiry(ttlMs, store, context);

  return {
    onRecord(record, { key, time, watermark }) {
      const deletes = deleteWhen && synchronous(deleteWhen(record));
      expiry?.deleteIfStale(key, time);
      if (deleteWhen && graves.outdates(key, time, watermark)) return;
      const slot = store.slot(0);
      const found = slot.find(key);
      if (found >= 0 && (slot.values[found * WIDTH + 1] as number) > time) return;
      if (deletes) {
        slot.delete(key);
        graves.add(key, time);
        return;
      }
      const entry = slot.edit(key);
      if (entry < 0) slot.add(key, [record, time]);
      else {
        slot.values[entry * WIDTH] = record;
        slot.values[entry * WIDTH + 1] = time;
      }
      expiry?.touch(key, time);
    },

    dueAt: () => Math.min(graves.dueAt(), expiry?.dueAt() ?? Infinity),
    onDue(watermark) {
      // The end of input is no passing of time: the next run may have more records.
      if (watermark < Infinity) graves.clear(watermark);
      expiry?.expire(watermark);
      return [];
    },
    onWatermark: (watermark) => expiry?.advance(watermark),
    onEpochEnd: storedRows(store, WIDTH, ['key', 'value'], context),
    save: () => expiry?.save(),
  };
}

/** Every change that the same records make, at once and with its time, for a lookup as of a time. */
export function versions<T>({ deleteWhen }: LatestSettings<T>): Operator<T, TableChange> {
  return {
    onRecord(value, out) {
      const row = { key: out.key, value };
      out.emit(deleteWhen && synchronous(deleteWhen(value)) ? { deleted: row.key } : row);
    },
  };
}
