import type { UserAggregate } from '../expressions/environment.js';
import type { Tally } from './tally.js';

/** Its cells tell whether `init` has been called, and hold the user's state. */
export function userTally(positions: readonly number[], aggregate: UserAggregate): Tally {
  return {
    blank: [false, null],
    isReversible: aggregate.remove !== undefined,
    add(cells, at, row, weight) {
      const values = positions.map((position) => row[position]);
      let state = cells[at] ? cells[at + 1] : aggregate.init();
      for (let i = 0; i < weight; i++) state = aggregate.add(state, values);
      for (let i = 0; i > weight; i--) state = aggregate.remove?.(state, values);
      cells[at] = true;
      cells[at + 1] = state;
    },
    result: (cells, at) => aggregate.result(cells[at] ? cells[at + 1] : aggregate.init()),
  };
}
