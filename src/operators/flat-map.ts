import { MillraceError, show } from '../core/errors.js';
import type { Operator } from './operator.js';

/** Turns each record into any number of records. */
export function flatMap<In, Out>(transform: (record: In) => Iterable<Out>): Operator<In, Out> {
  return {
    expand(record) {
      const records = transform(record);
      // A string is iterable too, but nobody who returns one wants its characters.
      if (typeof records === 'object' && records !== null && Symbol.iterator in records) return records;
      throw new MillraceError(
        'BAD_RECORD',
        `flatMap needs an array or another iterable, got ${show(records)}`,
      );
    },
  };
}
