import { type Duration, toMs } from '../../core/duration.js';

/** When a pane is emitted: once it has `count` records, or `delay` after its first, by the clock. */
export type Firing =
  | { readonly count: number; readonly delay?: undefined }
  | { readonly delay: Duration; readonly count?: undefined };

/** When a window gives rows: `early` before the watermark reaches its end, `late` after that, `every` for both. */
export type Trigger =
  | { readonly early?: Firing; readonly late?: Firing; readonly every?: undefined }
  | { readonly every: Firing; readonly early?: undefined; readonly late?: undefined };

/** What a row holds: all records so far, only the new ones, or all after taking back the row before. */
export type Mode = 'accumulating' | 'discarding' | 'retracting';

/** Which of its window's rows a row is. */
export interface Pane {
  readonly timing: 'early' | 'on-time' | 'late';
  /** Counts the window's rows from 0. */
  readonly index: number;
  /** True if this is an earlier row again, which no longer holds. */
  readonly retract: boolean;
}

/** A `Firing` in numbers. What is left out never comes. */
export interface Limit {
  readonly count?: number;
  readonly delayMs?: number;
}

/** A trigger as a window runs it. */
export interface TriggerSettings {
  readonly early: Limit;
  readonly late: Limit;
  /** Whether there is an on-time row even if no record has come since the last row. */
  readonly isAlwaysOnTime: boolean;
  readonly mode: Mode;
}

export function settingsOf({ every, early = every, late = every }: Trigger, mode: Mode): TriggerSettings {
  return { early: limitOf(early), late: limitOf(late), isAlwaysOnTime: every?.count === undefined, mode };
}

function limitOf(firing: Firing | undefined): Limit {
  if (!firing) return {};
  return firing.count === undefined ? { delayMs: toMs(firing.delay) } : { count: firing.count };
}
