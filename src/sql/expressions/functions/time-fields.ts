/** `extract`, `date_part` and `date_trunc`. */
import { SqlError } from '../../errors.js';
import {
  civilOf,
  DAY,
  dateOf,
  daysOf,
  FIRST_DAY,
  floorMod,
  HOUR,
  isoWeekOf,
  MINUTE,
  SECOND,
  timeOfDay,
  toTimestamp,
  weekdayOf,
} from '../../values/calendar.js';
import { badArgument, quoted } from '../../values/failures.js';
import type { Int8 } from '../../values/int8.js';
import { type IntervalParts, partsOfInterval, toInterval } from '../../values/interval.js';
import { unitNamed } from '../../values/interval-text.js';
import { addNumeric, divideNumeric, multiplyNumeric } from '../../values/numeric.js';
import { displayName } from '../../values/type-names.js';
import type { Type } from '../../values/types.js';
import { fromWallClock, toWallClock, zoneNamed } from '../../values/zones.js';
import { type Overload, prepared, remembered } from '../overload.js';
import { TIMESTAMP_TYPES } from './time-arithmetic.js';

/** A whole number, or else a numeric. */
type Amount = number | string;
type Fields<Source> = Readonly<Record<string, (source: Source) => Amount>>;

const MICROS_IN = { microsecond: 1, millisecond: 1000, second: SECOND, minute: MINUTE, hour: HOUR, day: DAY };
const MONTHS_IN = { month: 1, quarter: 3, year: 12, decade: 120, century: 1200, millennium: 12_000 };

const secondsOf = (micros: Int8) => multiplyNumeric(String(micros), '0.000001');
const yearOf = (days: number) => civilOf(days).year;
/** There is no year 0, and no century 0. */
const skippingZero = (count: number) => (count > 0 ? count : count - 1);

const CLOCK_FIELDS: Fields<number> = {
  microsecond: (micros) => micros % MINUTE,
  millisecond: (micros) => multiplyNumeric(String(micros % MINUTE), '0.001'),
  second: (micros) => secondsOf(micros % MINUTE),
  minute: (micros) => Math.trunc(micros / MINUTE) % 60,
  hour: (micros) => Math.trunc(micros / HOUR),
};

const DATE_FIELDS: Fields<number> = {
  day: (days) => civilOf(days).day,
  month: (days) => civilOf(days).month,
  quarter: (days) => Math.ceil(civilOf(days).month / 3),
  year: (days) => skippingZero(yearOf(days)),
  decade: (days) => Math.floor(yearOf(days) / 10),
  century: (days) => skippingZero(Math.ceil(yearOf(days) / 100)),
  millennium: (days) => skippingZero(Math.ceil(yearOf(days) / 1000)),
  week: (days) => isoWeekOf(days).week,
  isoyear: (days) => skippingZero(isoWeekOf(days).year),
  dow: weekdayOf,
  isodow: (days) => weekdayOf(days) || 7,
  doy: (days) => days - daysOf(yearOf(days), 1, 1) + 1,
  julian: (days) => days - FIRST_DAY,
  epoch: (days) => days * 86_400,
};

function through<From, To>(part: (source: From) => To, fields: Fields<To>): Fields<From> {
  return Object.fromEntries(
    Object.entries(fields).map(([name, read]) => [name, (source: From) => read(part(source))]),
  );
}

const TIMESTAMP_FIELDS: Fields<Int8> = {
  ...through(dateOf, DATE_FIELDS),
  ...through(timeOfDay, CLOCK_FIELDS),
  julian: (time) =>
    addNumeric(String(dateOf(time) - FIRST_DAY), divideNumeric(String(timeOfDay(time)), String(DAY))),
  epoch: secondsOf,
};

const INTERVAL_FIELDS: Fields<IntervalParts> = {
  ...through(({ micros }: IntervalParts) => micros, CLOCK_FIELDS),
  day: ({ days }) => days,
  week: ({ days }) => Math.trunc(days / 7),
  month: ({ months }) => months % 12,
  quarter: ({ months }) => Math.trunc((months % 12) / 3) + (months < 0 ? -1 : 1),
  year: ({ months }) => Math.trunc(months / 12),
  decade: ({ months }) => Math.trunc(months / 120),
  century: ({ months }) => Math.trunc(months / 1200),
  millennium: ({ months }) => Math.trunc(months / 12_000),
  epoch({ months, days, micros }) {
    const allDays = Math.trunc(months / 12) * 365.25 + (months % 12) * 30 + days;
    return addNumeric(String(allDays * 86_400), secondsOf(micros));
  },
};

const FIELDS = {
  date: DATE_FIELDS,
  timestamp: TIMESTAMP_FIELDS,
  timestamptz: { ...TIMESTAMP_FIELDS, timezone: () => 0, timezone_hour: () => 0, timezone_minute: () => 0 },
  interval: through(partsOfInterval, INTERVAL_FIELDS),
};

function lookUp<T>(table: Readonly<Record<string, T>>, word: string, type: Type): T {
  const name = unitNamed(word) ?? word.toLowerCase();
  if (Object.hasOwn(table, name)) return table[name];
  const hint = `Use one of ${Object.keys(table).join(', ')}.`;
  const reason = (why: string) => `unit ${quoted(word)} not ${why} for type ${displayName(type)}`;
  if (!Object.hasOwn(FIELDS.timestamptz, name)) throw badArgument(reason('recognized'), hint);
  throw new SqlError('feature_not_supported', reason('supported'), { hint });
}

function extractor<T>(type: keyof typeof FIELDS, finish: (amount: Amount) => T) {
  const fieldOf = remembered((word) => lookUp(FIELDS[type] as Fields<Int8 | string>, word, type));
  return (word: string, source: Int8 | string) => finish(fieldOf(word)(source));
}

function tableOf<T>(sizes: Readonly<Record<string, number>>, make: (size: number) => T): Record<string, T> {
  return Object.fromEntries(Object.entries(sizes).map(([name, size]) => [name, make(size)]));
}

const TIME_CUTS: Readonly<Record<string, (time: Int8) => Int8>> = {
  ...tableOf(
    MICROS_IN,
    (size) => (time: Int8) => toTimestamp(dateOf(time), timeOfDay(time) - (timeOfDay(time) % size)),
  ),
  week: (time) => toTimestamp(dateOf(time) - floorMod(weekdayOf(dateOf(time)) - 1, 7), 0),
  ...tableOf(MONTHS_IN, (size) => (time: Int8) => {
    const { year, month } = civilOf(dateOf(time));
    // A century starts with a year that ends in 1, and a decade with one that ends in 0.
    const sinceFirst = (size >= MONTHS_IN.century ? year - 1 : year) * 12 + month - 1;
    return toTimestamp(daysOf(year, month - floorMod(sinceFirst, size), 1), 0);
  }),
};

const INTERVAL_CUTS: Readonly<Record<string, (parts: IntervalParts) => IntervalParts>> = {
  ...tableOf(MICROS_IN, (size) => (parts: IntervalParts) => ({
    ...parts,
    micros: parts.micros - (parts.micros % size),
  })),
  day: (parts) => ({ ...parts, micros: 0 }),
  ...tableOf(MONTHS_IN, (size) => ({ months }: IntervalParts) => ({
    months: months - (months % size),
    days: 0,
    micros: 0,
  })),
};

const asFloat = (amount: Amount) => Number(amount) + 0;

export const TIME_FIELDS: readonly Overload[] = [
  ...(['date', ...TIMESTAMP_TYPES, 'interval'] as const).map((type) =>
    prepared('extract', ['varchar', type], 'numeric', () => extractor(type, String)),
  ),
  ...([...TIMESTAMP_TYPES, 'interval'] as const).map((type) =>
    prepared('date_part', ['varchar', type], 'float8', () => extractor(type, asFloat)),
  ),
  prepared('date_part', ['varchar', 'date'], 'float8', () => {
    const extract = extractor('timestamp', asFloat);
    return (word, days) => extract(word, toTimestamp(days, 0));
  }),
  ...TIMESTAMP_TYPES.map((type) =>
    prepared('date_trunc', ['varchar', type], type, () => {
      const cutOf = remembered((word) => lookUp(TIME_CUTS, word, type));
      return (word, time) => cutOf(word)(time);
    }),
  ),
  prepared('date_trunc', ['varchar', 'timestamptz', 'varchar'], 'timestamptz', () => {
    const [cutOf, zoneOf] = [
      remembered((word) => lookUp(TIME_CUTS, word, 'timestamptz')),
      remembered(zoneNamed),
    ];
    return (word, time, zoneName) => {
      const [cut, zone] = [cutOf(word), zoneOf(zoneName)];
      // A part of a day keeps the offset that it had, even in an hour that comes twice.
      const offset = zone(time);
      const isShort = cut(HOUR) === HOUR;
      return fromWallClock(cut(toWallClock(time, zone)), isShort ? () => offset : zone);
    };
  }),
  prepared('date_trunc', ['varchar', 'interval'], 'interval', () => {
    const cutOf = remembered((word) => lookUp(INTERVAL_CUTS, word, 'interval'));
    return (word, interval) => toInterval(cutOf(word)(partsOfInterval(interval)));
  }),
];
