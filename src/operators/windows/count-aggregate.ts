import { KeyedValues } from '../../state/keyed-values.js';
import type { Tuple } from '../aggregates.js';
import { END_OF_TIME, type KeyedLogic } from '../keyed.js';
import type { OperatorContext } from '../operator.js';
import { type Aggregation, rowBuilder, timeOfOpenRow } from './rows.js';
import { emptyQueue, type Queue, SliceQueues } from './slice-queues.js';
import type { States } from './states.js';
import type { CountWindows } from './windows.js';

/** Windows that overlap use the queue. Others need only `states`, and so no `merge`. */
interface Tally extends Queue {
  seen: number;
  newest: number;
  states: Tuple | null;
}

/** Emits a row after every `slide` records of a key, and at the end of input for those that have had none. */
export function countAggregate(
  aggregation: Aggregation,
  { size, slide }: CountWindows,
  states: States,
  context: OperatorContext,
): KeyedLogic<Tuple, object> {
  const tallies = new KeyedValues<Tally>(context.store(1));
  const queues = size > slide ? new SliceQueues(states, context) : undefined;
  const rowOf = rowBuilder(aggregation);

  return {
    onRecord(values, scope) {
      const { key, time } = scope;
      const tally = tallies.edit(key) ?? { ...emptyQueue(), seen: 0, newest: time, states: null };
      const lastEnd = Math.floor((tally.seen + size) / slide) * slide;
      if (queues) queues.push(key, tally, lastEnd, states.add(null, values, time));
      else if (lastEnd > tally.seen) tally.states = states.add(states.draft(tally.states), values, time);
      tally.newest = Math.max(tally.newest, time);
      if (tally.seen++ === 0) tallies.set(key, tally);
      // The row is left to an alarm that rings at once, so that if it throws the record still counts.
      scope.setAlarm(tally.seen % slide === 0 ? -Infinity : END_OF_TIME);
    },

    onAlarm(scope) {
      const { key } = scope;
      const tally = tallies.edit(key) as Tally;
      const isLast = !queues || scope.time === END_OF_TIME;
      const isOwed = scope.time < END_OF_TIME || tally.seen % slide > 0;
      if (isLast) tallies.delete(key);
      else scope.setAlarm(END_OF_TIME);
      scope.blame({ key });
      try {
        const total = isOwed && (queues ? queues.total(key, tally) : tally.states);
        if (total)
          scope.emit(rowOf(key, undefined, states.results(total)), timeOfOpenRow(tally.newest, scope));
      } finally {
        queues?.dropThrough(key, tally, isLast ? Infinity : tally.seen);
      }
    },
  };
}
