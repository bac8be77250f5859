import type { Operator } from './operator.js';
import { endOf, isLate, type Windows } from './windows.js';

/** Keeps the records that came too late for their window. */
export function late<T>(windows: Windows): Operator<T, T> {
  return {
    onRecord(record, out) {
      if (isLate(endOf(windows, out.time), out.watermark)) out.emit(record);
    },
  };
}
