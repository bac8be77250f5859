import type { Operator } from './operator.js';
import { synchronous } from './synchronous.js';

/** Runs a sink's `encode` where the record is, so that only its result goes to the calling thread. */
export function encode<T, U>(encodeRecord: (record: T, time: number) => U): Operator<T, U> {
  return {
    onRecord(record, out) {
      out.emit(synchronous(encodeRecord(record, out.time)));
    },
  };
}
