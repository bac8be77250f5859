/** The text of intervals: PostgreSQL's own style both ways, and ISO 8601 and SQL's forms as input. */
import { unsupported } from '../errors.js';
import { DAY, HOUR, MINUTE, SECOND } from './calendar.js';
import { badInput } from './failures.js';
import { roundToEven } from './float.js';
import { negateInterval, partsOfInterval, toInterval } from './interval.js';
import { clockText, fieldOutOfRange } from './time-text.js';

type Part = 'months' | 'days' | 'micros';

/** Each with the part that it adds to, its size there, and its other spellings. */
const UNITS = {
  microsecond: ['micros', 1, 'us usec usecs usecond useconds microseconds'],
  millisecond: ['micros', 1000, 'ms msec msecs msecond mseconds milliseconds'],
  second: ['micros', SECOND, 's sec secs seconds'],
  minute: ['micros', MINUTE, 'm min mins minutes'],
  hour: ['micros', HOUR, 'h hr hrs hours'],
  day: ['days', 1, 'd days'],
  week: ['days', 7, 'w weeks'],
  month: ['months', 1, 'mon mons months'],
  year: ['months', 12, 'y yr yrs years'],
  decade: ['months', 120, 'dec decs decades'],
  century: ['months', 1200, 'c cent centuries'],
  millennium: ['months', 12_000, 'mil mils millennia millenniums'],
} as const satisfies Record<string, readonly [Part, number, string]>;

export type Unit = keyof typeof UNITS;

const SPELLINGS = new Map(
  Object.entries(UNITS).flatMap(([unit, [, , others]]) =>
    [unit, ...others.split(' ')].map((spelling) => [spelling, unit as Unit]),
  ),
);

const MAX_TEXT_LENGTH = 256;
const TOKEN =
  /[\s,]*(?<sign>[+-]?)\s*(?:(?<clock>\d+:\d+(?::\d+)?(?:\.\d*)?)|(?<years>\d+)-(?<months>\d+)|(?<amount>\d+(?:\.\d*)?|\.\d+)\s*(?<word>[a-z]*))/y;
const ISO = /^p(?=.)(?:(#)y)?(?:(#)m)?(?:(#)w)?(?:(#)d)?(?:t(?:(#)h)?(?:(#)m)?(?:(#)s)?)?$/.source;
const ISO_FORM = new RegExp(ISO.replaceAll('#', '-?\\d+(?:\\.\\d*)?'));
const ISO_UNITS: readonly Unit[] = ['year', 'month', 'week', 'day', 'hour', 'minute', 'second'];

type Amount = readonly [unit: Unit, text: string];

export function unitNamed(word: string): Unit | undefined {
  return SPELLINGS.get(word.toLowerCase());
}

function amountsOfClock(clock: string, sign: string): Amount[] {
  const fields = clock.split(':');
  if (fields.length === 2 && clock.includes('.')) fields.unshift('0');
  const [hours, minutes, seconds = '0'] = fields;
  if (Number(minutes) > 59 || Number(seconds) >= 61) throw fieldOutOfRange(clock);
  return [
    ['hour', sign + hours],
    ['minute', sign + minutes],
    ['second', sign + seconds],
  ];
}

function amountsOf(text: string): Amount[] | undefined {
  const iso = ISO_FORM.exec(text);
  if (iso) return ISO_UNITS.map((unit, i) => [unit, iso[i + 1] ?? '0']);
  const amounts: Amount[] = [];
  TOKEN.lastIndex = 0;
  do {
    const token = TOKEN.exec(text)?.groups;
    if (!token) return undefined;
    const { sign, clock, years, months, amount, word } = token;
    if (clock) amounts.push(...amountsOfClock(clock, sign));
    else if (years) {
      if (Number(months) > 11) throw fieldOutOfRange(text);
      amounts.push(['year', sign + years], ['month', sign + months]);
    } else {
      // A bare number before a time of day counts days.
      const unit = word ? unitNamed(word) : TOKEN.lastIndex < text.length ? 'day' : 'second';
      if (!unit) return undefined;
      amounts.push([unit, sign + amount]);
    }
  } while (TOKEN.lastIndex < text.length);
  return new Set(amounts.map(([unit]) => unit)).size === amounts.length ? amounts : undefined;
}

function sumOf(amounts: readonly Amount[]): Record<Part, number> {
  const parts = { months: 0, days: 0, micros: 0 };
  for (const [unit, text] of amounts) {
    const [part, size] = UNITS[unit];
    parts[part] += Math.trunc(Number(text)) * size;
    const fraction =
      Number(text.replace(/\d+/, (digits, at) => (text[at - 1] === '.' ? digits : '0'))) * size;
    if (part === 'micros' || size % 12 === 0) parts[part] += roundToEven(fraction);
    else {
      const days = part === 'months' ? fraction * 30 : fraction;
      parts.days += Math.trunc(days);
      parts.micros += roundToEven((days % 1) * DAY);
    }
  }
  return parts;
}

export function parseInterval(text: string): string {
  const lower = text.trim().toLowerCase();
  if (/^[+-]?infinity$/.test(lower)) throw unsupported(`the interval '${lower}'`);
  const amounts = lower.length <= MAX_TEXT_LENGTH && amountsOf(lower.replace(/^@|\s+ago$/g, ''));
  if (!amounts) throw badInput('interval', text, "Write it like '1 day 2 hours' or '00:05:00'.");
  const parts = sumOf(amounts);
  return lower.endsWith('ago') ? negateInterval(toInterval(parts)) : toInterval(parts);
}

export function intervalText(value: string): string {
  const { months, days, micros } = partsOfInterval(value);
  const words: string[] = [];
  // After a negative field, a positive one shows its sign.
  let plus = '';
  for (const [unit, count] of Object.entries({
    year: Math.trunc(months / 12),
    mon: months % 12,
    day: days,
  })) {
    if (count === 0) continue;
    words.push(`${count > 0 ? plus : ''}${count} ${unit}${count === 1 ? '' : 's'}`);
    plus = count < 0 ? '+' : '';
  }
  if (micros !== 0 || words.length === 0) words.push((micros < 0 ? '-' : plus) + clockText(Math.abs(micros)));
  return words.join(' ');
}
