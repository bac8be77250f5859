import { MillraceError, messageOf } from './errors.js';
import { fromParcel, isFlat, isPrimitive, toParcel } from './parcel.js';

/** A deep copy, as crossing a thread would make it. It keeps state apart from what was emitted. */
export function copy<T>(value: T): T {
  if (isPrimitive(value)) return value;
  if (isFlat(value)) return { ...value };
  if (Array.isArray(value) && value.every(isFlat)) return value.map(copy) as T;
  return fromParcel(structuredClone(toParcel(value)));
}

/** The same for an operator's state, with an error that says so. */
export function copyState<T>(state: T): T {
  try {
    return copy(state);
  } catch (error) {
    throw new MillraceError('NOT_CLONEABLE', `its state can't be copied: ${messageOf(error)}`);
  }
}
