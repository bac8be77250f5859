/** Reading a time by a template, for `to_timestamp` and `to_date`. */
import { SqlError, unsupported } from '../../errors.js';
import { DAY_NAMES, daysOf, HOUR, isCivilDate, MINUTE, MONTH_NAMES, SECOND } from '../../values/calendar.js';
import { quoted } from '../../values/failures.js';
import { fieldOutOfRange } from '../../values/time-text.js';
import { parseTemplate, type TemplateField, type TemplatePart } from './time-template.js';

type Slot =
  | 'year'
  | 'month'
  | 'day'
  | 'dayOfYear'
  | 'hour'
  | 'minute'
  | 'second'
  | 'micros'
  | 'isPm'
  | 'isBc'
  | 'zoneHour'
  | 'zoneMinute'
  | 'ignored';
type Found = Partial<Record<Slot, number>>;

/** Each with how many digits it takes when another number follows at once. */
const NUMBERS: Readonly<Record<string, readonly [Slot, number]>> = {
  YYYY: ['year', 4],
  YY: ['year', 2],
  MM: ['month', 2],
  DD: ['day', 2],
  DDD: ['dayOfYear', 3],
  HH24: ['hour', 2],
  HH12: ['hour', 2],
  HH: ['hour', 2],
  MI: ['minute', 2],
  SS: ['second', 2],
  MS: ['micros', 3],
  US: ['micros', 6],
  FF3: ['micros', 3],
  FF6: ['micros', 6],
  TZH: ['zoneHour', 2],
  TZM: ['zoneMinute', 2],
  Q: ['ignored', 1],
};

const short = (names: readonly string[]) => names.map((name) => name.slice(0, 3));

/** Each with what its first word stands for. */
const WORDS: Readonly<Record<string, readonly [Slot, readonly string[], number]>> = {
  MONTH: ['month', MONTH_NAMES, 1],
  MON: ['month', short(MONTH_NAMES), 1],
  DAY: ['ignored', DAY_NAMES, 0],
  DY: ['ignored', short(DAY_NAMES), 0],
  AM: ['isPm', ['am', 'pm'], 0],
  PM: ['isPm', ['am', 'pm'], 0],
  'A.M.': ['isPm', ['a.m.', 'p.m.'], 0],
  'P.M.': ['isPm', ['a.m.', 'p.m.'], 0],
  AD: ['isBc', ['ad', 'bc'], 0],
  BC: ['isBc', ['ad', 'bc'], 0],
};

const SEPARATOR = /[ -/:-@[-`{-~]/;

function badValue(text: string, { spelling }: TemplateField): SqlError {
  return new SqlError('invalid_datetime_format', `invalid value ${quoted(text)} for "${spelling}"`);
}

/** Gives its slot, its value and how much of `text` it took. */
function readField(
  text: string,
  field: TemplateField,
  next: TemplatePart | undefined,
): [Slot, number, number] {
  if (WORDS[field.name]) {
    const [slot, words, first] = WORDS[field.name];
    const place = words.findIndex((word) => text.slice(0, word.length).toLowerCase() === word.toLowerCase());
    if (place < 0) throw badValue(text, field);
    return [slot, first + place, words[place].length];
  }
  const [slot, width] = NUMBERS[field.name];
  const isPacked =
    !field.isTight &&
    !field.ordinal &&
    (typeof next === 'string' ? /\d/.test(next) : next && NUMBERS[next.name]);
  const digits = /^[+-]?\d+/.exec(isPacked ? text.slice(0, width + Number(slot === 'zoneHour')) : text)?.[0];
  if (!digits || (isPacked && digits.length < width)) throw badValue(text, field);
  let value = Number(digits);
  if (slot === 'micros') value *= 10 ** (6 - Math.min(digits.length, width));
  if (field.name === 'YY' && digits.length < 4 && value < 1000)
    value += value < 70 ? 2000 : value < 100 ? 1900 : value < 520 ? 2000 : 1000;
  return [slot, value, digits.length + (field.ordinal ? 2 : 0)];
}

function readFields(text: string, parts: readonly TemplatePart[]): Found {
  const found: Found = {};
  let rest = text;
  let skippedSpaces = 0;
  const skipSpaces = () => {
    skippedSpaces = rest.length - rest.trimStart().length;
    rest = rest.slice(skippedSpaces);
  };
  skipSpaces();
  for (const [i, part] of parts.entries()) {
    if (rest === '') break;
    if (typeof part === 'string') {
      // A separator stands for any other, or for none. The sign of an offset is no separator.
      const isSign = (parts[i + 1] as TemplateField | undefined)?.name === 'TZH' && /^[+-]\d/.test(rest);
      if (SEPARATOR.test(part) ? SEPARATOR.test(rest[0]) && !isSign : skippedSpaces <= 0)
        rest = rest.slice(1);
      else skippedSpaces--;
      continue;
    }
    skipSpaces();
    const [slot, value, length] = readField(rest, part, parts[i + 1]);
    if (slot !== 'ignored' && found[slot] && found[slot] !== value) {
      throw new SqlError('invalid_datetime_format', `conflicting values for "${part.spelling}"`);
    }
    found[slot] = value;
    rest = rest.slice(length);
    skipSpaces();
  }
  return found;
}

/** Its function gives a day, the time on that day, and how far the text's zone is ahead of UTC. */
export function timeScanner(
  template: string,
): (text: string) => { days: number; micros: number; offset: number } {
  const parts = parseTemplate(template);
  const names = parts.flatMap((part) => (typeof part === 'string' ? [] : part.name));
  const unknown = names.find((name) => !NUMBERS[name] && !WORDS[name]);
  if (unknown) throw unsupported(`reading a time by the format ${unknown}`);
  const hasHalfDays = names.some((name) => /^(HH|HH12|[AP]\.?M\.?)$/.test(name));
  return (text) => {
    const found = readFields(text, parts);
    const { minute = 0, second = 0, micros = 0, zoneHour = 0, zoneMinute = 0 } = found;
    let { hour = 0 } = found;
    if (hasHalfDays && (found.hour !== undefined || found.isPm !== undefined)) {
      if (hour < 1 || hour > 12)
        throw new SqlError('invalid_datetime_format', `hour "${hour}" is invalid for the 12-hour clock`);
      hour = (hour % 12) + (found.isPm ? 12 : 0);
    }
    const signed = (found.year ?? 0) * (found.isBc ? -1 : 1);
    const [year, month, day] = [signed < 0 ? signed + 1 : signed, found.month || 1, found.day || 1];
    const days = daysOf(year, month, found.dayOfYear && !found.month ? found.dayOfYear : day);
    const isClock = [
      hour / 24,
      minute / 60,
      second / 60,
      micros / SECOND,
      Math.abs(zoneHour) / 16,
      zoneMinute / 60,
    ].every((share) => share >= 0 && share < 1);
    if (!isClock || !isCivilDate(year, month, day) || days >= daysOf(year + 1, 1, 1))
      throw fieldOutOfRange(text);
    const offset =
      zoneHour * HOUR + (zoneHour < 0 || Object.is(zoneHour, -0) ? -zoneMinute : zoneMinute) * MINUTE;
    return { days, micros: hour * HOUR + minute * MINUTE + second * SECOND + micros, offset };
  };
}
