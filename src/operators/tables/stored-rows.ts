import { pickItems } from '../../core/arrays.js';
import type { KeyedStore } from '../../state/keyed-store.js';
import type { Operator, OperatorContext } from '../operator.js';
import type { TableChange } from './change.js';

const PIECE_ROWS = 8192;
const DELETED = ['deleted'];

/**
 * The `onEpochEnd` of a table that is a store: it emits what has changed there. `fields` name the key
 * and the first value of an entry.
 */
export function storedRows(
  store: KeyedStore<unknown>,
  width: number,
  fields: readonly ['key', string] | readonly ['at', 'row'],
  context: OperatorContext,
): Operator<never, TableChange>['onEpochEnd'] {
  let owesAllRows = context.viewsAreEmpty;
  return function* ({ block: { time } }) {
    let count = 0;
    for (const { keys } of store.deleted()) {
      if (keys.length > 0) yield { time, ties: keys.map(() => count++), fields: DELETED, columns: [keys] };
    }
    for (const page of owesAllRows ? store.entries() : store.changed()) {
      for (let start = 0; start < page.entries.length; start += PIECE_ROWS) {
        const piece = page.entries.subarray(start, start + PIECE_ROWS);
        const keys = pickItems(page.keys, piece, piece.length);
        const values = Array.from(piece, (entry) => page.values[entry * width]);
        yield { time, ties: keys.map(() => count++), fields, columns: [keys, values] };
      }
    }
    owesAllRows = false;
  };
}
