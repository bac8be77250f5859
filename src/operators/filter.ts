import type { Operator } from './operator.js';

/** Keeps the records that `keep` accepts. */
export function filter<T>(keep: (record: T) => unknown): Operator<T, T> {
  return {
    onRecord(record, out) {
      if (keep(record)) out.emit(record);
    },
  };
}
