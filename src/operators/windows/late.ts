import type { Operator } from '../operator.js';
import { gridOf } from './grid.js';
import type { Windows } from './windows.js';

/** How much larger `maxDelay` would have had to be to keep a record. It is 0 unless the record is late. */
export type Shortfall = (time: number, watermark: number) => number;

/** Each kind of window's rule for late records. Of windows that overlap, a late record has missed them all. */
export function shortfallFor(windows: Windows, latenessMs: number): Shortfall {
  if (windows.kind === 'countWindow' || windows.kind === 'globalWindow') return () => 0;
  if (windows.kind === 'session' || windows.kind === 'trailing')
    return (time, watermark) => Math.max(0, watermark - latenessMs - time);
  const grid = gridOf(windows);
  return (time, watermark) => {
    const closedThrough = watermark - latenessMs;
    if (time >= closedThrough) return 0;
    const lastEnd = grid.lastEndOf(time);
    return lastEnd > time && lastEnd <= closedThrough ? closedThrough - grid.endAfter(time) + 1 : 0;
  };
}

/** Keeps the records that came too late for their window. */
export function late<T>(shortfallOf: Shortfall): Operator<T, T> {
  return {
    onRecord(record, out) {
      if (shortfallOf(out.time, out.watermark) > 0) out.emit(record);
    },
  };
}
