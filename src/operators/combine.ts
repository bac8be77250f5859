import { KeyMap } from '../core/keys.js';
import type { Aggregates, Tuple } from './aggregates.js';
import type { Operator, OperatorContext } from './operator.js';
import { endOf, isLate, type Windows } from './windows.js';

/** Combining must remove this share of a large batch, or it rests for some batches. */
const MIN_SHRINK = 0.25;
const LARGE_BATCH = 1000;
const REST_BATCHES = 32;

/**
 * The first stage of an aggregation, which runs before records move to their key's thread. It drops
 * late records, and keeps of the rest only what the aggregators need. If they can merge, all of a
 * batch's records of one key and window leave as one state.
 */
export function combine<T>(
  aggregates: Aggregates,
  windows: Windows | undefined,
  context: OperatorContext,
): Operator<T, Tuple> {
  const sendsStates = aggregates.sendsStates(context);
  const open = new Map<number, KeyMap<Tuple>>();
  const values: Tuple = [];
  let recent: { readonly end: number; readonly states: KeyMap<Tuple> } | undefined;
  let seen = 0;
  let combined = 0;
  let resting = 0;

  function statesOf(end: number): KeyMap<Tuple> {
    if (recent?.end !== end) {
      recent = { end, states: open.get(end) ?? new KeyMap() };
      open.set(end, recent.states);
    }
    return recent.states;
  }

  return {
    onRecord(record, out) {
      const { time } = out;
      const end = windows ? endOf(windows, time) : 0;
      if (windows && isLate(end, out.watermark)) return out.countLate(out.watermark - end + 1);
      if (!sendsStates) return out.emit(aggregates.select(record));

      aggregates.select(record, values);
      if (resting > 0) return out.emit(aggregates.start(values, time));
      seen++;
      const states = statesOf(end);
      const emitted = states.get(out.key);
      if (emitted) {
        // It has not left yet: a batch is passed on when it ends.
        aggregates.add(emitted, 0, values, time);
        combined++;
      } else {
        const started = aggregates.start(values, time);
        states.set(out.key, started);
        out.emit(started);
      }
    },

    onBatchEnd() {
      if (resting > 0) resting--;
      else if (seen >= LARGE_BATCH && combined < seen * MIN_SHRINK) resting = REST_BATCHES;
      open.clear();
      recent = undefined;
      seen = 0;
      combined = 0;
    },
  };
}
