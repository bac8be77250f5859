import { copyState } from '../core/copy.js';
import { fromParcel, type Parcel, toParcel } from '../core/parcel.js';
import type { Operator, OperatorContext } from './operator.js';

/** Keeps the newest record in `holder`, which the callbacks on its thread read. */
export function broadcast<T>(holder: { value: T }, initial: T, context: OperatorContext): Operator<T, never> {
  let saved = context.restored as Parcel<T> | undefined;
  let isSaved = true;
  holder.value = saved ? fromParcel(structuredClone(saved)) : initial;
  return {
    onRecord(record) {
      holder.value = copyState(record);
      isSaved = false;
    },
    save() {
      if (!isSaved) saved = toParcel(holder.value);
      isSaved = true;
      return saved;
    },
  };
}
