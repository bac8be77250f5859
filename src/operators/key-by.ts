import { toKey } from '../core/keys.js';
import type { Operator } from './operator.js';

/** Gives each record a key. Records only move once a later stage needs all those of a key. */
export function keyBy<T>(keyOf: (record: T) => unknown): Operator<T, T> {
  return {
    onRecord(record, out) {
      out.emitWithKey(record, toKey(keyOf(record)));
    },
  };
}
