import type { Operator } from './operator.js';
import { synchronous } from './synchronous.js';

/** Shows each record to `look`, and passes it on. */
export function tap<T>(look: (record: T) => void): Operator<T, T> {
  return {
    onRecord(record, out) {
      synchronous(look(record));
      out.emit(record);
    },
  };
}
