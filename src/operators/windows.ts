import { type Duration, toMs } from '../core/duration.js';
import { check, checkOptions, type Rule, rule } from '../core/options.js';

/** How a stream is cut into windows. `tumbling` makes one. */
export interface Windows {
  readonly kind: 'tumbling';
  readonly sizeMs: number;
}

export const aWindow: Rule = rule(
  "a window such as tumbling('1m')",
  (value) => (value as Windows | null)?.kind === 'tumbling',
);

const aSize = rule(
  "a duration of whole milliseconds above 0, such as '10s'",
  (value) => Number.isSafeInteger(toMs(value)) && toMs(value) > 0,
);

/**
 * Windows of one size that touch but don't overlap, counted from the epoch. Days are UTC days.
 *
 * @example
 * keyed.window(tumbling('1d')).aggregate({ n: count() });
 */
export function tumbling(size: Duration): Windows;
export function tumbling(size: Duration, options?: unknown): Windows {
  check('tumbling', 'size', size, aSize);
  checkOptions('tumbling', options, {});
  return { kind: 'tumbling', sizeMs: toMs(size) };
}

/** The end of the window that holds `time`. The window itself stops just short of it. */
export function endOf({ sizeMs }: Windows, time: number): number {
  return (Math.floor(time / sizeMs) + 1) * sizeMs;
}

export function isLate(end: number, watermark: number): boolean {
  return end <= watermark;
}
