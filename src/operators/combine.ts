import { KeyMap } from '../core/keys.js';
import type { Aggregates, Tuple } from './aggregates.js';
import type { Operator, OperatorContext } from './operator.js';
import type { Grid } from './windows/grid.js';
import type { Shortfall } from './windows/late.js';

/** What the first stage must know of the windows. */
export interface Slicing {
  readonly shortfallOf: Shortfall;
  readonly latenessMs: number;
  /** Windows that have none must be given each record. */
  readonly grid: Grid | undefined;
}

/** Combining must remove this share of a large batch, or it rests for some batches. */
const MIN_SHRINK = 0.25;
const LARGE_BATCH = 1000;
const REST_BATCHES = 32;

/**
 * The first stage of an aggregation, which runs before records move to their key's thread. It drops
 * late records, and keeps of the rest only what the aggregators need. If they can merge, all of a
 * batch's records of one key and slice of time leave as one state.
 */
export function combine<T>(
  aggregates: Aggregates,
  slicing: Slicing | undefined,
  context: OperatorContext,
): Operator<T, Tuple> {
  const sendsStates = aggregates.sendsStates(context);
  const grid = slicing?.grid;
  const open = new Map<number, KeyMap<Tuple>>();
  const values: Tuple = [];
  let recent: { readonly slice: number; readonly states: KeyMap<Tuple> } | undefined;
  let seen = 0;
  let combined = 0;
  let resting = 0;

  function statesOf(slice: number): KeyMap<Tuple> {
    if (recent?.slice !== slice) {
      recent = { slice, states: open.get(slice) ?? new KeyMap() };
      open.set(slice, recent.states);
    }
    return recent.states;
  }

  return {
    onRecord(record, out) {
      const { time, watermark } = out;
      if (slicing && time < watermark) {
        const shortfallMs = slicing.shortfallOf(time, watermark);
        if (shortfallMs > 0) return out.countLate(shortfallMs);
      }
      if (!sendsStates) return out.emit(aggregates.select(record));

      aggregates.select(record, values);
      // A record that has missed some of its windows does not belong with the rest of its slice.
      if (resting > 0 || (grid && time < watermark && grid.endAfter(time) + slicing.latenessMs <= watermark))
        return out.emit(aggregates.start(values, time));
      seen++;
      const states = statesOf(grid ? grid.sliceOf(time) : 0);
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
