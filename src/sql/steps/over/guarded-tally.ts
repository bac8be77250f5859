import { messageOf } from '../../../core/errors.js';
import type { Tally } from '../../aggregates/tally.js';
import { SqlError } from '../../errors.js';
import type { Row } from '../../values/types.js';

/**
 * A tally whose `add` never throws. It has two more cells: how many of its rows have failed, and why.
 * So just those frames fail, in `result`, that have such a row.
 */
export function guarded(tally: Tally): Tally {
  if (tally.merge) return tally;
  const width = tally.blank.length;
  const failed = new WeakSet<Row>();
  let latest: unknown;
  return {
    blank: [...tally.blank, 0, null],
    isReversible: tally.isReversible,
    add(cells, at, row, weight) {
      try {
        if (weight < 0 && failed.has(row)) (cells[at + width] as number)--;
        else tally.add(cells, at, row, weight);
      } catch (error) {
        latest = error;
        failed.add(row);
        (cells[at + width] as number)++;
        cells[at + width + 1] = messageOf(error);
      }
    },
    result(cells, at) {
      if (cells[at + width] === 0) return tally.result(cells, at);
      const message = cells[at + width + 1] as string;
      throw latest && messageOf(latest) === message ? latest : new SqlError('data_exception', message);
    },
  };
}

/** FILTER: a tally of only the rows that are true at `position`. */
export function filtered(tally: Tally, position: number): Tally {
  return {
    ...tally,
    add(cells, at, row, weight) {
      if (row[position] === true) tally.add(cells, at, row, weight);
    },
  };
}
