/** Functions that make, move and print times and intervals. */
import { SqlError } from '../../errors.js';
import {
  addMicros,
  civilOf,
  DAY,
  dateOf,
  daysInMonth,
  daysOf,
  HOUR,
  isCivilDate,
  MINUTE,
  SECOND,
  timeOfDay,
  toDate,
  toTimestamp,
} from '../../values/calendar.js';
import { badArgument, outOfRange } from '../../values/failures.js';
import { roundToEven } from '../../values/float.js';
import { addInt8, floorInt8, type Int8, multiplyInt8 } from '../../values/int8.js';
import { type IntervalParts, negateInterval, partsOfInterval, toInterval } from '../../values/interval.js';
import { fieldOutOfRange } from '../../values/time-text.js';
import { fromWallClock, parseOffset, toWallClock, type Zone, zoneNamed } from '../../values/zones.js';
import type { Environment } from '../environment.js';
import { timeFormatter } from '../formats/time-format.js';
import { timeScanner } from '../formats/time-scan.js';
import { type Overload, overload, prepared, remembered, type Traits, withOptional } from '../overload.js';
import { TIMESTAMP_TYPES } from './time-arithmetic.js';

const READS_CLOCK: Traits = { isVolatile: true, isSafe: true };
const DATE_AND_TIME = ['int4', 'int4', 'int4', 'int4', 'int4', 'float8'] as const;

function now({ statementTime }: Environment): number {
  return statementTime ?? Date.now() * 1000;
}

/** A negative year is BC. */
function makeDate(year: number, month: number, day: number): number {
  const counted = year < 0 ? year + 1 : year;
  if (year === 0 || !isCivilDate(counted, month, day)) throw fieldOutOfRange(`${year}-${month}-${day}`);
  return toDate(daysOf(counted, month, day));
}

function makeTimestamp(
  year: number,
  month: number,
  day: number,
  hour: number,
  minute: number,
  second: number,
): Int8 {
  const micros = hour * HOUR + minute * MINUTE + roundToEven(second * SECOND);
  if (!(hour >= 0 && minute >= 0 && minute < 60 && second >= 0 && second <= 60 && micros <= DAY)) {
    throw fieldOutOfRange(`${hour}:${minute}:${second}`);
  }
  return toTimestamp(makeDate(year, month, day), micros);
}

function makeInterval(
  years = 0,
  months = 0,
  weeks = 0,
  days = 0,
  hours = 0,
  minutes = 0,
  seconds = 0,
): string {
  const micros = hours * HOUR + minutes * MINUTE + roundToEven(seconds * SECOND);
  return toInterval({ months: years * 12 + months, days: weeks * 7 + days, micros });
}

function fromEpoch(seconds: number): Int8 {
  if (!Number.isFinite(seconds)) throw outOfRange('timestamp');
  const days = Math.floor(seconds / 86_400);
  return toTimestamp(days, roundToEven((seconds - days * 86_400) * SECOND));
}

/** As a calendar counts it. Days are borrowed from the month of the earlier time. */
function age(a: Int8, b: Int8): string {
  if (a < b) return negateInterval(age(b, a));
  const [late, early] = [civilOf(dateOf(a)), civilOf(dateOf(b))];
  const micros = timeOfDay(a) - timeOfDay(b);
  const days = late.day - early.day - Number(micros < 0);
  return toInterval({
    months: (late.year - early.year) * 12 + late.month - early.month - Number(days < 0),
    days: days < 0 ? days + daysInMonth(early.year, early.month) : days,
    micros: micros < 0 ? micros + DAY : micros,
  });
}

/** Moves whole units up from `small`, and leaves the two with the same sign. */
function carry(large: number, small: number, size: number): [large: number, small: number] {
  const [whole, rest] = [large + Math.trunc(small / size), small % size];
  return whole * rest < 0 ? [whole - Math.sign(whole), rest + Math.sign(whole) * size] : [whole, rest];
}

function justifyHours(parts: IntervalParts): IntervalParts {
  const [days, micros] = carry(parts.days, parts.micros, DAY);
  return { ...parts, days, micros };
}

function justifyDays(parts: IntervalParts): IntervalParts {
  const [months, days] = carry(parts.months, parts.days, 30);
  return { ...parts, months, days };
}

function justifyInterval({ months, days, micros }: IntervalParts): IntervalParts {
  return justifyDays(justifyHours({ months: 0, days: months * 30 + days, micros }));
}

function dateBin(stride: string, time: Int8, origin: Int8): Int8 {
  const { months, days, micros } = partsOfInterval(stride);
  if (months !== 0)
    throw new SqlError('feature_not_supported', 'a stride of months or years is not supported');
  const size = addInt8(multiplyInt8(days, DAY), micros);
  if (size <= 0) throw new SqlError('datetime_field_overflow', 'stride must be greater than zero');
  return floorInt8(time, size, origin);
}

function zoneOfInterval(interval: string): Zone {
  const { months, days, micros } = partsOfInterval(interval);
  if (months !== 0 || days !== 0)
    throw badArgument('the interval of a time zone must not have months or days');
  return () => micros - (micros % SECOND);
}

function zoneShifts(zoneType: 'varchar' | 'interval', makeZone: (given: string) => Zone): Overload[] {
  const shifter = (shift: typeof toWallClock) => () => {
    const zoneOf = remembered(makeZone);
    return (zone: string, time: Int8) => shift(time, zoneOf(zone));
  };
  return [
    prepared('timezone', [zoneType, 'timestamptz'], 'timestamp', shifter(toWallClock)),
    prepared('timezone', [zoneType, 'timestamp'], 'timestamptz', shifter(fromWallClock)),
  ];
}

export const TIMES: readonly Overload[] = [
  ...['now', 'proctime'].map((name) =>
    prepared(
      name,
      [],
      'timestamptz',
      ({ environment }) =>
        () =>
          now(environment),
      READS_CLOCK,
    ),
  ),
  prepared(
    'localtimestamp',
    [],
    'timestamp',
    ({ environment }) =>
      () =>
        now(environment),
    READS_CLOCK,
  ),
  prepared(
    'current_date',
    [],
    'date',
    ({ environment }) =>
      () =>
        dateOf(now(environment)),
    READS_CLOCK,
  ),
  overload('clock_timestamp', [], 'timestamptz', () => Date.now() * 1000, READS_CLOCK),
  overload('make_date', ['int4', 'int4', 'int4'], 'date', makeDate),
  overload('make_timestamp', DATE_AND_TIME, 'timestamp', makeTimestamp),
  ...withOptional(
    1,
    overload(
      'make_timestamptz',
      [...DATE_AND_TIME, 'varchar'],
      'timestamptz',
      (y, m, d, h, min, s, zone = 'utc') => {
        const [wall, offset] = [makeTimestamp(y, m, d, h, min, s), parseOffset(zone)];
        return offset === undefined ? fromWallClock(wall, zoneNamed(zone)) : addMicros(wall, -offset);
      },
    ),
  ),
  ...withOptional(7, overload('make_interval', ['int4', ...DATE_AND_TIME], 'interval', makeInterval)),
  overload('to_timestamp', ['float8'], 'timestamptz', fromEpoch),
  prepared('to_timestamp', ['varchar', 'varchar'], 'timestamptz', () => {
    const scannerOf = remembered(timeScanner);
    return (text, template) => {
      const { days, micros, offset } = scannerOf(template)(text);
      return toTimestamp(days, micros - offset);
    };
  }),
  prepared('to_date', ['varchar', 'varchar'], 'date', () => {
    const scannerOf = remembered(timeScanner);
    return (text, template) => toDate(scannerOf(template)(text).days);
  }),
  ...([...TIMESTAMP_TYPES, 'interval'] as const).map((type) =>
    prepared('to_char', [type, 'varchar'], 'varchar', () => {
      const formatterOf = remembered((template) => timeFormatter(template, type));
      return (value, template) => formatterOf(template)(value);
    }),
  ),
  ...TIMESTAMP_TYPES.flatMap((type) => [
    overload('age', [type, type], 'interval', age),
    prepared(
      'age',
      [type],
      'interval',
      ({ environment }) =>
        (time) =>
          age(toTimestamp(dateOf(now(environment)), 0), time),
      READS_CLOCK,
    ),
    overload('date_bin', ['interval', type, type], type, dateBin),
  ]),
  ...Object.entries({ hours: justifyHours, days: justifyDays, interval: justifyInterval }).map(
    ([what, justify]) =>
      overload(`justify_${what}`, ['interval'], 'interval', (value) =>
        toInterval(justify(partsOfInterval(value))),
      ),
  ),
  ...zoneShifts('varchar', zoneNamed),
  ...zoneShifts('interval', zoneOfInterval),
];
