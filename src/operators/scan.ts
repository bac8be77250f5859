import { copyState } from '../core/copy.js';
import type { Key } from '../core/keys.js';
import { isPrimitive } from '../core/parcel.js';
import type { Operator, OperatorContext } from './operator.js';
import { synchronous } from './synchronous.js';

/** Keeps a running value for each key, and emits it after each record. */
export function scan<T, State>(
  init: () => State,
  step: (state: State, record: T) => State,
  context: OperatorContext,
): Operator<T, { key: Key; value: State }> {
  const slot = context.store<State>(1).slot(0);
  return {
    onRecord(record, out) {
      const { key } = out;
      const entry = slot.edit(key);
      // `step` gets a copy, so it can change neither what was emitted nor, if it throws, the state.
      const state = copyState(entry < 0 ? init() : slot.values[entry]);
      const returned = synchronous(step(state, record));
      const value = returned === undefined && !isPrimitive(state) ? state : returned;
      if (entry < 0) slot.add(key, [value]);
      else slot.values[entry] = value;
      out.emit({ key, value });
    },
  };
}
