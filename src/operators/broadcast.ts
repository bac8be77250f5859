import { copyState } from '../core/copy.js';
import { MillraceError } from '../core/errors.js';
import { fromParcel, type Parcel, toParcel } from '../core/parcel.js';
import type { Operator, OperatorContext } from './operator.js';

/** One thread's copy of a broadcast value. */
export class Holder<T> {
  /** Absent on a thread where no operator keeps it up to date. */
  newest: { value: T } | undefined;

  get value(): T {
    if (this.newest) return this.newest.value;
    throw new MillraceError(
      'INVALID_PLAN',
      "a broadcast's value can be read only in the callbacks of operators: not in the builder, in offload, or in a sink's write. Put it into the record with map",
    );
  }
}

/** Keeps the newest record in `holder`, which the callbacks on its thread read. */
export function broadcast<T>(holder: Holder<T>, initial: T, context: OperatorContext): Operator<T, never> {
  let saved = context.restored as Parcel<T> | undefined;
  let isSaved = true;
  const newest = { value: saved ? fromParcel(structuredClone(saved)) : initial };
  holder.newest = newest;
  return {
    onRecord(record) {
      newest.value = copyState(record);
      isSaved = false;
    },
    save() {
      if (!isSaved) saved = toParcel(newest.value);
      isSaved = true;
      return saved;
    },
  };
}
