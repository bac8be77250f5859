/** The operators of dates, timestamps and intervals. In UTC a timestamptz behaves as a timestamp does. */
import { toDate, toTimestamp } from '../../values/calendar.js';
import type { Int8 } from '../../values/int8.js';
import {
  addIntervals,
  divideInterval,
  intervalBetween,
  multiplyInterval,
  negateInterval,
  partsOfInterval,
  shiftTimestamp,
} from '../../values/interval.js';
import { type Overload, overload, prepared, remembered, SAFE } from '../overload.js';

export const TIMESTAMP_TYPES = ['timestamp', 'timestamptz'] as const;

function shifts(type: 'date' | 'timestamp' | 'timestamptz'): Overload[] {
  const returns = type === 'date' ? 'timestamp' : type;
  const shifter = (sign: 1 | -1) => {
    const partsOf = remembered((interval) => partsOfInterval(sign > 0 ? interval : negateInterval(interval)));
    return (time: Int8, interval: string) =>
      shiftTimestamp(type === 'date' ? toTimestamp(time as number, 0) : time, partsOf(interval));
  };
  return [
    prepared('+', [type, 'interval'], returns, () => shifter(1)),
    prepared('-', [type, 'interval'], returns, () => shifter(-1)),
    prepared('+', ['interval', type], returns, () => {
      const shift = shifter(1);
      return (interval, time) => shift(time, interval);
    }),
  ];
}

export const TIME_ARITHMETIC: readonly Overload[] = [
  ...(['date', ...TIMESTAMP_TYPES] as const).flatMap(shifts),
  ...TIMESTAMP_TYPES.map((type) => overload('-', [type, type], 'interval', intervalBetween, SAFE)),
  overload('+', ['date', 'int4'], 'date', (date, days) => toDate(date + days)),
  overload('+', ['int4', 'date'], 'date', (days, date) => toDate(date + days)),
  overload('-', ['date', 'int4'], 'date', (date, days) => toDate(date - days)),
  overload('-', ['date', 'date'], 'int4', (a, b) => a - b, SAFE),
  overload('+', ['interval', 'interval'], 'interval', addIntervals),
  overload('-', ['interval', 'interval'], 'interval', (a, b) => addIntervals(a, negateInterval(b))),
  overload('-', ['interval'], 'interval', negateInterval),
  overload('*', ['interval', 'float8'], 'interval', multiplyInterval),
  overload('*', ['float8', 'interval'], 'interval', (by, interval) => multiplyInterval(interval, by)),
  overload('/', ['interval', 'float8'], 'interval', divideInterval),
];
