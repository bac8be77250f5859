import type { Row } from '../../values/types.js';
import { inPieces, NOTHING } from '../delta.js';
import type { Delta, Step } from '../step.js';
import { addRow, type Layout } from './calls.js';
import type { Gathering } from './gathering.js';

/** More groups than this are passed on without waiting for the epoch's end. */
const MAX_GROUPS = 16_384;
/** Combining must remove this share of many rows, or it rests for `REST` times as many. */
const MIN_SHRINK = 0.25;
const MANY_ROWS = 4096;
const REST = 16;

/**
 * The first stage of an aggregation whose calls can all merge. It runs before rows move to their key's
 * thread, and sends on the cells of each group as one row, whose weight means nothing.
 */
export function combine(layout: Layout, gathering: Gathering): Step {
  let seen = 0;
  let restingRows = 0;

  function flush(): Iterable<Delta> {
    if (seen === 0) return NOTHING;
    const groups = gathering.take();
    if (seen >= MANY_ROWS && groups.length > seen * (1 - MIN_SHRINK)) restingRows = REST * seen;
    seen = 0;
    return inPieces(groups as Row[]);
  }

  function oneByOne({ rows, weights }: Delta): Delta {
    const groups = new Array<Row>(rows.length);
    for (let i = 0; i < rows.length; i++) {
      const cells = gathering.blankFor(rows[i]);
      addRow(layout, cells, rows[i], weights[i]);
      groups[i] = cells as Row;
    }
    restingRows -= rows.length;
    return { rows: groups, weights };
  }

  return {
    take(delta) {
      if (restingRows > 0) return [oneByOne(delta)];
      const { rows, weights } = delta;
      for (let i = 0; i < rows.length; i++) gathering.add(rows[i], weights[i]);
      seen += rows.length;
      return gathering.groups.length < MAX_GROUPS ? NOTHING : flush();
    },
    settle: flush,
  };
}
