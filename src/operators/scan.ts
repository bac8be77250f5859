import { copy } from '../core/copy.js';
import type { Key } from '../core/keys.js';
import type { Operator, OperatorContext } from './operator.js';

/** Keeps a running value for each key, and emits it after each record. */
export function scan<T, State>(
  init: () => State,
  step: (state: State, record: T) => State,
  context: OperatorContext,
): Operator<T, { key: Key; value: State }> {
  const store = context.store<State>();
  return {
    onRecord(record, out) {
      const { key } = out;
      const entry = store.edit(0, key);
      // `step` gets a copy, so it can change neither what was emitted nor, if it throws, the state.
      const value = step(copy(entry ? entry.value : init()), record);
      if (entry) entry.value = value;
      else store.add(0, key, value);
      out.emit({ key, value });
    },
  };
}
