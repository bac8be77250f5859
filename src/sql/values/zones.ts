/** Time zones. Their rules come from luxon, which loads when a zone is first named. */
import { createRequire } from 'node:module';
import type * as Luxon from 'luxon';
import { addMicros, DAY, dateOf, HOUR, MINUTE, SECOND } from './calendar.js';
import { badArgument, quoted } from './failures.js';
import type { Int8 } from './int8.js';

/** Gives how far its clocks are ahead of UTC at an instant, in microseconds. */
export type Zone = (instant: Int8) => number;

const MAX_REMEMBERED_DAYS = 4096;

/** An abbreviation is a fixed offset, in hours, whatever the season. */
const ABBREVIATIONS = new Map(
  Object.entries({
    ...{ z: 0, zulu: 0, ut: 0, utc: 0, gmt: 0, wet: 0, bst: 1, cet: 1, cest: 2, eet: 2, eest: 3, msk: 3 },
    ...{ hkt: 8, sgt: 8, jst: 9, kst: 9, aest: 10, aedt: 11, nzst: 12, nzdt: 13, hst: -10, ast: -4 },
    ...{ est: -5, edt: -4, cst: -6, cdt: -5, mst: -7, mdt: -6, pst: -8, pdt: -7, akst: -9, akdt: -8 },
  }),
);

const zones = new Map<string, Zone>();

/** Reads '+05:30', '-0800' or '+2'. */
export function parseOffset(text: string): number | undefined {
  const match = /^([+-]) ?(\d{1,2})(?::?([0-5]\d)(?::([0-5]\d))?)?$/.exec(text);
  if (!match) return undefined;
  const [, sign, hours, minutes = 0, seconds = 0] = match;
  const size = Number(hours) * HOUR + Number(minutes) * MINUTE + Number(seconds) * SECOND;
  return sign === '-' ? 0 - size : size;
}

function regionalZone(name: string): Zone | undefined {
  const { IANAZone } = createRequire(import.meta.url)('luxon') as typeof Luxon;
  // Intl knows abbreviations too, and takes some of them for other places than PostgreSQL does.
  if (name.length <= 4 || !IANAZone.isValidZone(name)) return undefined;
  const rules = new IANAZone(name);
  const ask = (micros: number): number => Math.round(rules.offset(Math.floor(micros / 1000)) * 60) * SECOND;
  // Asking is slow, so it is done once for each day on which the clocks don't change.
  const steady = new Map<number, number | null>();
  return (instant) => {
    const day = dateOf(instant);
    if (!steady.has(day)) {
      if (steady.size >= MAX_REMEMBERED_DAYS) steady.clear();
      const offset = ask(day * DAY);
      steady.set(day, offset === ask((day + 1) * DAY) ? offset : null);
    }
    return steady.get(day) ?? ask(Number(instant));
  };
}

export function findZone(name: string): Zone | undefined {
  const lower = name.toLowerCase();
  const hours = ABBREVIATIONS.get(lower);
  if (hours !== undefined) return () => hours * HOUR;
  // In the name of a zone, POSIX counts hours to the west.
  const west = parseOffset(lower.replace(/^(utc|gmt)/, '').replace(/^(?=\d)/, '+'));
  if (west !== undefined) return () => 0 - west;
  const zone = zones.get(lower) ?? regionalZone(name);
  if (zone) zones.set(lower, zone);
  return zone;
}

export function zoneNamed(name: string): Zone {
  const zone = findZone(name);
  if (zone) return zone;
  throw badArgument(`time zone ${quoted(name)} not recognized`, "Name one such as 'Europe/Berlin'.");
}

export function toWallClock(instant: Int8, zone: Zone): Int8 {
  return addMicros(instant, zone(instant));
}

/** A time that comes twice is the later one. One that is skipped is read by the clock before the jump. */
export function fromWallClock(wall: Int8, zone: Zone): Int8 {
  const after = zone(addMicros(wall, DAY));
  const instant = addMicros(wall, -after);
  return zone(instant) === after ? instant : addMicros(wall, -zone(addMicros(wall, -DAY)));
}
