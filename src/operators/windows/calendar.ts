/** Days, weeks and months as a time zone has them. */
import { createRequire } from 'node:module';
import type * as Luxon from 'luxon';
import { MillraceError } from '../../core/errors.js';
import { type Rule, rule } from '../../core/options.js';

export interface Calendar {
  readonly count: number;
  readonly unit: 'd' | 'w' | 'mo';
  readonly timeZone: string;
}

/** From `start` up to, but not including, `end`. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

const DAY_MS = 86_400_000;
const MEAN_MS = { d: DAY_MS, w: 7 * DAY_MS, mo: 30.436875 * DAY_MS };
const UNIT_NAMES = { d: 'days', w: 'weeks', mo: 'months' };
/** The epoch was a Thursday. */
const MONDAY_MS = -3 * DAY_MS;
const MAX_REMEMBERED = 4096;

let library: typeof Luxon | undefined;

/** Every worker would pay for an import, and a builder can't wait for a dynamic one. */
function luxon(): typeof Luxon {
  library ??= createRequire(import.meta.url)('luxon') as typeof Luxon;
  return library;
}

export const aTimeZone: Rule = rule(
  "the name of a time zone, such as 'Europe/Berlin'",
  (value) => typeof value === 'string' && luxon().IANAZone.isValidZone(value),
);

/** Reads a size such as `'3mo'`. */
export function calendarOf(size: unknown, timeZone = 'UTC'): Calendar | undefined {
  const match = typeof size === 'string' ? /^([1-9]\d{0,4})(d|w|mo)$/.exec(size) : null;
  return match ? { count: Number(match[1]), unit: match[2] as Calendar['unit'], timeZone } : undefined;
}

/** Gives the period that holds a time. `offsetMs` is on the wall clock. The library is asked once for each boundary. */
export function periods({ count, unit, timeZone }: Calendar, offsetMs: number): (time: number) => Span {
  const { DateTime, IANAZone } = luxon();
  const zone = IANAZone.create(timeZone);
  const originMs = unit === 'w' ? MONDAY_MS : 0;
  const starts = new Map<number, number>();
  let recent: Span = { start: 0, end: 0 };

  function askLibrary(period: number): number {
    const wall = DateTime.fromMillis(originMs, { zone: 'utc' })
      .plus({ [UNIT_NAMES[unit]]: period * count })
      .plus(offsetMs);
    const local = wall.setZone(zone, { keepLocalTime: true });
    if (!local.isValid) throw new MillraceError('BAD_RECORD', 'its time lies beyond the calendar');
    // Where clocks go back, a time of day comes twice.
    return Math.min(...local.getPossibleOffsets().map((each) => each.toMillis()));
  }

  function startOf(period: number): number {
    if (starts.size === MAX_REMEMBERED) starts.clear();
    if (!starts.has(period)) starts.set(period, askLibrary(period));
    return starts.get(period) as number;
  }

  return (time) => {
    if (time >= recent.start && time < recent.end) return recent;
    let period = Math.floor((time - originMs - offsetMs) / (count * MEAN_MS[unit]));
    while (startOf(period) > time) period--;
    while (startOf(period + 1) <= time) period++;
    recent = { start: startOf(period), end: startOf(period + 1) };
    return recent;
  };
}
