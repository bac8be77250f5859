import { KeyedValues } from '../state/keyed-values.js';
import { END_OF_TIME, type KeyedLogic, type Scope } from './keyed.js';
import type { OperatorContext } from './operator.js';

interface Pending<T> {
  readonly records: T[];
  time: number;
}

/** Gathers records into arrays of `size`. A smaller one leaves after `maxWaitMs`, or at the end of input. */
export function batch<T>(size: number, maxWaitMs: number, context: OperatorContext): KeyedLogic<T, T[]> {
  const pending = new KeyedValues<Pending<T>>(context.store(1));

  function flush(scope: Scope<T[]>): void {
    const held = pending.get(scope.key);
    if (!held) return;
    pending.delete(scope.key);
    scope.setClockAlarm(Infinity);
    // Its records have waited while the watermark went on, so their own times might be late by now.
    scope.emit(held.records, Math.max(held.time, scope.lastWatermark));
  }

  return {
    onRecord(record, scope) {
      const held = pending.edit(scope.key) ?? { records: [], time: scope.time };
      held.time = Math.max(held.time, scope.time);
      if (held.records.push(record) === 1) {
        pending.set(scope.key, held);
        scope.setAlarm(END_OF_TIME);
        scope.setClockAlarm(scope.clock + maxWaitMs);
      }
      if (held.records.length >= size) flush(scope);
    },
    onAlarm: flush,
    onClockAlarm: flush,
  };
}
