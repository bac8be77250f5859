import type { Operator } from './operator.js';

/** Shows each record to `look`, and passes it on. */
export function tap<T>(look: (record: T) => void): Operator<T, T> {
  return {
    onRecord(record, out) {
      look(record);
      out.emit(record);
    },
  };
}
