import { fromParcel, isFlat, isPrimitive, toParcel } from './parcel.js';

/** A deep copy, as crossing a thread would make it. It keeps state apart from what was emitted. */
export function copy<T>(value: T): T {
  if (isPrimitive(value)) return value;
  if (isFlat(value)) return { ...value };
  if (Array.isArray(value) && value.every(isFlat)) return value.map(copy) as T;
  return fromParcel(structuredClone(toParcel(value)));
}
