import { compareKeys, type Key } from '../../core/keys.js';
import type { Operator, OperatorContext } from '../operator.js';
import type { Keyed } from './each-row.js';
import { EpochOutput, emitNow } from './epoch-output.js';
import { Mirror } from './mirror.js';

/** What a row brings to the group that it is in. */
export interface Membership<V> {
  readonly group: Key;
  readonly value: V;
}

/** What has become of one member of a group. `before` is `undefined` if it is new, and `after` if it has left. */
export interface Move<V> {
  /** The key of its row. */
  readonly member: Key;
  readonly before: V | undefined;
  readonly after: V | undefined;
  /** True if the group need only emit again. That is so for every member when the views are empty. */
  readonly isSame: boolean;
}

const NUDGE: Move<never> = { member: null, before: undefined, after: undefined, isSame: true };

/**
 * The step before every operator that works on groups of rows. It runs where a row's key is, knows
 * which group the row was in, and sends moves under the keys of groups. Rows of a second input pass
 * through, ahead of all moves.
 *
 * `standing` are groups that hear from it even if they have no member.
 */
export function regroup<V>(
  context: OperatorContext,
  standing: readonly Key[] = [],
): Operator<Keyed<Membership<V>>, Move<V> | Keyed> {
  const mirror = new Mirror<Membership<V>>(context, 'memberships');
  const unheard = [...standing];
  return {
    onRecord(record, out) {
      if (record.input === 0) mirror.set(out.key, record.value);
      else emitNow(out, record, out.key);
    },
    *onEpochEnd(out) {
      const output = new EpochOutput(out);
      const { isRefilling } = mirror;
      for (const group of unheard.splice(0)) yield void output.emit(NUDGE, group);
      for (const { key: member, before, after, isSame } of mirror.settle()) {
        if (isSame && !isRefilling) continue;
        const stays = before && after && compareKeys(before.group, after.group) === 0;
        if (before && !stays)
          output.emit({ member, before: before.value, after: undefined, isSame }, before.group);
        if (after)
          output.emit(
            { member, before: stays ? before.value : undefined, after: after.value, isSame },
            after.group,
          );
        if (before || after) yield;
      }
    },
  };
}
