import { periods } from './calendar.js';
import type { HoppingWindows, TumblingWindows } from './windows.js';

/** Windows whose bounds don't depend on the records. Each is known by its end. */
export interface Grid {
  /** The first end after `time`. */
  endAfter(time: number): number;
  /** The end of the last window that has begun by `time`. Between two windows, it is not after `time`. */
  lastEndOf(time: number): number;
  startOf(end: number): number;
  /** A number that is the same for all times that lie in the same windows. */
  sliceOf(time: number): number;
}

export function gridOf(windows: TumblingWindows | HoppingWindows): Grid {
  if (windows.kind === 'hopping') return hoppingGrid(windows);
  const { offsetMs = 0 } = windows;
  if ('calendar' in windows) {
    const periodOf = periods(windows.calendar, offsetMs);
    return tumblingGrid(
      (time) => periodOf(time).end,
      (end) => periodOf(end - 1).start,
    );
  }
  const { sizeMs } = windows;
  return tumblingGrid(
    (time) => (Math.floor((time - offsetMs) / sizeMs) + 1) * sizeMs + offsetMs,
    (end) => end - sizeMs,
  );
}

/** The end of the first window for which a record is not late. If it is beyond `lastEndOf(time)`, there is none. */
export function firstOpenEnd(grid: Grid, time: number, watermark: number, latenessMs: number): number {
  return grid.endAfter(Math.max(time, watermark - latenessMs));
}

/** The time of a window's rows: the last whole millisecond in it. */
export function timeOfRow(end: number): number {
  return Math.ceil(end) - 1;
}

function tumblingGrid(endOf: (time: number) => number, startOf: (end: number) => number): Grid {
  return { endAfter: endOf, lastEndOf: endOf, sliceOf: endOf, startOf };
}

function hoppingGrid({ sizeMs, slideMs }: HoppingWindows): Grid {
  const lastStart = (time: number): number => Math.floor(time / slideMs) * slideMs;
  const endAfter = (time: number): number => lastStart(time - sizeMs) + slideMs + sizeMs;
  return {
    endAfter,
    lastEndOf: (time) => lastStart(time) + sizeMs,
    startOf: (end) => end - sizeMs,
    sliceOf: (time) => Math.max(lastStart(time), endAfter(time) - slideMs),
  };
}
