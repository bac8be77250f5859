import type { Operator } from './operator.js';
import { synchronous } from './synchronous.js';

/** Turns each record into another. */
export function map<In, Out>(transform: (record: In) => Out): Operator<In, Out> {
  return {
    onRecord(record, out) {
      out.emit(synchronous(transform(record)));
    },
  };
}
