import fc from 'fast-check';
import { expect, test } from 'vitest';
import { aDuration, toMs } from '../../src/core/duration.js';
import { toEpochMs } from '../../src/core/time.js';

const pad = (n, width = 2) => String(n).padStart(width, '0');

/** The time by calendar arithmetic, or NaN if a field is out of its range. */
function naiveEpochMs({ year, month, day, hour, minute, second, ms, offsetMinutes }) {
  const isLeap = year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);
  const days = [0, 31, isLeap ? 29 : 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month] ?? 0;
  const isMidnight = hour === 24 && minute + second + ms === 0;
  if (day < 1 || day > days || (hour > 23 && !isMidnight) || minute > 59 || second > 59) return Number.NaN;
  const dayMs = new Date(0).setUTCFullYear(year, month - 1, day);
  return dayMs + ((hour * 60 + minute - offsetMinutes) * 60 + second) * 1000 + ms;
}

const fields = fc.record({
  year: fc.oneof(fc.nat(9999), fc.constantFrom(0, 1, 99, 1900, 2000, 2023, 2024)),
  month: fc.nat(13),
  day: fc.oneof(fc.nat(32), fc.constantFrom(29, 30, 31)),
  hour: fc.nat(25),
  minute: fc.nat(60),
  second: fc.nat(60),
  ms: fc.nat(999),
});
const zones = [
  ['', 0],
  ['Z', 0],
  ['z', 0],
  ['+02', 120],
  ['-0330', -210],
  ['+05:45', 345],
  [' -08:00', -480],
];

test('an ISO 8601 time is the instant that calendar arithmetic gives, and UTC if it has no zone', () => {
  const style = fc.tuple(fc.constantFrom('T', ' '), fc.constantFrom('.', ','), fc.constantFrom('', '999'));
  fc.assert(
    fc.property(
      fields,
      fc.constantFrom(...zones),
      style,
      (f, [zone, offsetMinutes], [gap, point, micros]) => {
        const date = `${pad(f.year, 4)}-${pad(f.month)}-${pad(f.day)}`;
        const minutes = `${date}${gap}${pad(f.hour)}:${pad(f.minute)}`;
        const full = `${minutes}:${pad(f.second)}${point}${pad(f.ms, 3)}${micros}${zone}`;
        expect(toEpochMs(full)).toBe(naiveEpochMs({ ...f, offsetMinutes }));
        expect(toEpochMs(minutes + zone)).toBe(naiveEpochMs({ ...f, second: 0, ms: 0, offsetMinutes }));
        expect(toEpochMs(date)).toBe(
          naiveEpochMs({ ...f, hour: 0, minute: 0, second: 0, ms: 0, offsetMinutes: 0 }),
        );
      },
    ),
    { seed: 1, numRuns: 2000 },
  );
});

test('numbers and dates are times, and nothing else is', () => {
  expect([5, new Date(7), '1970-01-01T00:00:00.5Z'].map(toEpochMs)).toEqual([5, 7, 500]);
  for (const bad of [
    1.7e18,
    Infinity,
    new Date(Number.NaN),
    '5',
    'May 1, 2020',
    '2020-01-01T00:00+25:00',
    null,
    5n,
  ]) {
    expect(toEpochMs(bad)).toBeNaN();
  }
});

test('a duration is milliseconds, or a number with a unit', () => {
  expect([3, '500ms', '1.1s', '5m', '1h', '7d'].map(toMs)).toEqual([3, 500, 1100, 3e5, 36e5, 6048e5]);
  expect([-1, Number.NaN, '10', '10 s', '-1s', '1w', null].filter(aDuration.accepts)).toEqual([]);
});
