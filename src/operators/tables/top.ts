import { isDeepStrictEqual } from 'node:util';
import { type Key, KeyMap } from '../../core/keys.js';
import { SortedLists } from '../../state/sorted-lists.js';
import type { Operator, OperatorContext } from '../operator.js';
import { Backlog } from './backlog.js';
import { partsOf, type TableChange } from './change.js';
import { EpochOutput, emitNow } from './epoch-output.js';
import type { Move } from './regroup.js';

export interface Scored {
  readonly score: number;
  readonly row: unknown;
}

interface Ranked extends Scored {
  readonly member: Key;
}

/** Sorts the largest score first, and ties by key. */
export const rankOf = (score: number, member: Key): Key => [0 - score, ...partsOf(member)];

/** Keeps all rows of each group in order, and shows the first `limit`, under the keys that they came with. */
export function top(limit: number, context: OperatorContext): Operator<Move<Scored>, TableChange> {
  const ranking = new SortedLists<Ranked>(context.store(1, 'ranking'));
  const shown = new SortedLists<Ranked>(context.store(1, 'shown'));
  const touched = new Backlog<true>(context, 'touched');
  let owesAllRows = context.viewsAreEmpty;

  function bestOf(group: Key): KeyMap<Ranked> {
    const best = new KeyMap<Ranked>();
    for (const [, ranked] of ranking.ascending(group)) {
      best.set(ranked.member, ranked);
      if (best.size === limit) break;
    }
    return best;
  }

  return {
    onRecord({ member, before, after, isSame }, out) {
      const group = out.key;
      touched.set(group, true);
      if (isSame) return;
      if (before) ranking.delete(group, rankOf(before.score, member));
      if (after) ranking.set(group, rankOf(after.score, member), { ...after, member });
      // This can't wait for the end of the epoch, when another group may emit the same key.
      else if (shown.delete(group, member)) emitNow(out, { deleted: member });
    },

    *onEpochEnd(out) {
      const output = new EpochOutput(out);
      for (const [group] of touched.take()) {
        const best = bestOf(group);
        for (const [member] of [...shown.ascending(group)]) {
          if (best.get(member)) continue;
          shown.delete(group, member);
          yield void output.emit({ deleted: member });
        }
        for (const ranked of best.values()) {
          const { member, row, score } = ranked;
          if (!isDeepStrictEqual(shown.get(group, member), ranked)) shown.set(group, member, ranked);
          else if (!owesAllRows) continue;
          yield void output.emit({ at: member, row, order: [group, 0 - score] });
        }
      }
      owesAllRows = false;
    },
  };
}
