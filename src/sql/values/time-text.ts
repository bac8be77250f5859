/** The text of dates and timestamps. */
import { SqlError, unsupported } from '../errors.js';
import {
  addMicros,
  civilOf,
  dateOf,
  daysOf,
  HOUR,
  isCivilDate,
  MINUTE,
  MONTH_NAMES,
  SECOND,
  timeOfDay,
  toDate,
  toTimestamp,
} from './calendar.js';
import { badInput, quoted } from './failures.js';
import { roundToEven } from './float.js';
import type { Int8 } from './int8.js';
import { findZone, fromWallClock, parseOffset, zoneNamed } from './zones.js';

const MAX_TEXT_LENGTH = 128;
const WEEKDAY = /^(?:sun|mon|tue|wed|thu|fri|sat)[a-z]*,? +/i;
/** Each with the places of its year, month and day. */
const DATE_FORMS: readonly (readonly [RegExp, number, number, number])[] = [
  [/^(\d{3,7})[-/.](\d\d?|[a-z]{3,9})[-/.](\d\d?)(?!\d)/i, 1, 2, 3],
  [/^(\d{4})(\d\d)(\d\d)(?!\d)/, 1, 2, 3],
  [/^(\d\d?)[-/.](\d\d?)[-/.](\d{2,6})/, 3, 1, 2],
  [/^([a-z]{3,9})[- ]+(\d\d?)[-, ]+(\d{2,6})/i, 3, 1, 2],
  [/^(\d\d?)[- ]+([a-z]{3,9})[-, ]+(\d{2,6})/i, 3, 2, 1],
];
const CLOCK =
  /^(?:t|,? +)(?:(\d\d?):(\d\d?)(?::(\d\d?)(\.\d*)?)?|(\d\d)(\d\d)(\d\d)(\.\d*)?)(?: *([ap])m\b)?/i;

/** What a text says, before its zone is applied. */
interface Reading {
  readonly days: number;
  readonly micros: number;
  readonly zone: string;
}

export function fieldOutOfRange(text: string): SqlError {
  return new SqlError('datetime_field_overflow', `date/time field value out of range: ${quoted(text)}`);
}

function monthOf(word: string): number {
  if (word.charCodeAt(0) <= 57) return Number(word);
  const lower = word.toLowerCase();
  return MONTH_NAMES.findIndex((name) => name.toLowerCase().startsWith(lower)) + 1 || Number.NaN;
}

function microsOfClock(clock: RegExpExecArray, text: string): number {
  const first = clock[1] === undefined ? 5 : 1;
  let hours = Number(clock[first]);
  const minutes = Number(clock[first + 1]);
  const seconds = Number(clock[first + 2] ?? 0);
  if (minutes > 59 || seconds > 60 || (clock[9] && hours > 12)) throw fieldOutOfRange(text);
  if (clock[9]) hours = (hours % 12) + (clock[9].toLowerCase() === 'p' ? 12 : 0);
  const fraction = roundToEven(Number(`0${clock[first + 3] ?? ''}`) * SECOND);
  const micros = hours * HOUR + minutes * MINUTE + seconds * SECOND + fraction;
  if (micros > 24 * HOUR) throw fieldOutOfRange(text);
  return micros;
}

function read(typeName: string, text: string): Reading {
  const trimmed = text.trim().replace(WEEKDAY, '');
  if (trimmed.length > MAX_TEXT_LENGTH) throw badInput(typeName, text);
  for (const [form, yearAt, monthAt, dayAt] of DATE_FORMS) {
    const date = form.exec(trimmed);
    if (!date) continue;
    const afterDate = trimmed.slice(date[0].length);
    const clock = CLOCK.exec(afterDate);
    const rest = afterDate.slice(clock?.[0].length);
    const era = /(?:^| )(bc|ad)\b/i.exec(rest);
    const zone = (era ? rest.replace(era[0], '') : rest).trim();
    const [month, day] = [monthOf(date[monthAt]), Number(date[dayAt])];
    if (Number.isNaN(month) || !isZoneText(zone)) break;
    const isBc = era?.[1].toLowerCase() === 'bc';
    let year = Number(date[yearAt]);
    if (date[yearAt].length === 2 && !isBc) year += year < 70 ? 2000 : 1900;
    const signedYear = isBc ? 1 - year : year;
    if (year === 0 || !isCivilDate(signedYear, month, day)) throw fieldOutOfRange(text);
    return { days: daysOf(signedYear, month, day), micros: clock ? microsOfClock(clock, text) : 0, zone };
  }
  if (/^epoch$/i.test(trimmed)) return { days: 0, micros: 0, zone: '' };
  if (/^([+-]?infinity|now|today|tomorrow|yesterday)$/i.test(trimmed)) {
    throw unsupported(`the ${typeName} '${trimmed}'`);
  }
  throw badInput(typeName, text, "Write it like '2024-01-31 13:45:00'.");
}

function isZoneText(zone: string): boolean {
  if (zone === '' || zone === 'Z') return true;
  if (/^[a-z]/i.test(zone)) return zone.includes('/') ? Boolean(zoneNamed(zone)) : Boolean(findZone(zone));
  return Math.abs(parseOffset(zone) ?? Infinity) < 16 * HOUR;
}

export function parseDate(text: string): number {
  return toDate(read('date', text).days);
}

/** A zone in the text is ignored. */
export function parseTimestamp(text: string): Int8 {
  const { days, micros } = read('timestamp', text);
  return toTimestamp(days, micros);
}

export function parseTimestamptz(text: string): Int8 {
  const { days, micros, zone } = read('timestamp with time zone', text);
  const wall = toTimestamp(days, micros);
  if (zone === '' || zone === 'Z') return wall;
  const offset = parseOffset(zone);
  return offset === undefined ? fromWallClock(wall, zoneNamed(zone)) : addMicros(wall, -offset);
}

export function padded(value: number, width: number): string {
  return value < 0 ? `-${padded(-value, width)}` : String(value).padStart(width, '0');
}

/** 'HH:MM:SS', with a fraction if there is one. `micros` is not negative. */
export function clockText(micros: number): string {
  const fraction = micros % SECOND;
  const seconds = (micros - fraction) / SECOND;
  const whole = `${padded(Math.floor(seconds / 3600), 2)}:${padded(Math.floor(seconds / 60) % 60, 2)}:${padded(seconds % 60, 2)}`;
  return fraction === 0 ? whole : `${whole}.${padded(fraction, 6).replace(/0+$/, '')}`;
}

/** `after` comes between the date and its era. */
export function dateText(days: number, after = ''): string {
  const { year, month, day } = civilOf(days);
  const rest = `-${padded(month, 2)}-${padded(day, 2)}${after}`;
  return year > 0 ? padded(year, 4) + rest : `${padded(1 - year, 4)}${rest} BC`;
}

export function timestampText(time: Int8, zone = '', separator = ' '): string {
  return dateText(dateOf(time), separator + clockText(timeOfDay(time)) + zone);
}
