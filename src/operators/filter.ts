import type { Operator } from './operator.js';
import { synchronous } from './synchronous.js';

/** Keeps the records that `keep` accepts. */
export function filter<T>(keep: (record: T) => unknown): Operator<T, T> {
  return {
    onRecord(record, out) {
      if (synchronous(keep(record))) out.emit(record);
    },
  };
}
