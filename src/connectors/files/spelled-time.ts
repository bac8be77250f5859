import { toEpochMs } from '../../core/time.js';
import type { CsvOptions } from './csv-options.js';

const MONTHS = 'january february march april may june july august september october november december'.split(
  ' ',
);

/** Three parts of a date, and then whatever follows them. */
const DATE = /^(\d{1,4}|[a-z]{3,9})([-/. ]) ?(\d\d?|[a-z]{3,9})[-/., ] ?(\d{1,4})(?:(?:T|,? +)(.+))?$/i;
const CLOCK = /^(\d\d?)(:\d\d(?::\d\d(?:[.,]\d+)?)?) ?([ap]m)? ?(?:UTC|GMT)?(Z|[+-][\d:]+)?$/i;
/** Milliseconds from 1979 to 2286. Other numbers may be seconds, a spreadsheet's days, or 20240131. */
const SURELY_MILLISECONDS = /^(?:[3-9]\d{11}|\d{13})(?:\.\d+)?$/;

const ADVICE = 'write it like 2024-01-31T09:30:00Z';

/**
 * The epoch milliseconds that a cell spells, or else advice. A time without a zone is UTC.
 *
 * @example
 * readTime('31 Jan 2024 9:30 AM', {}); // 1706693400000
 * readTime('01/02/2024', {}); // "say which comes first with dateOrder: 'dmy' or dateOrder: 'mdy'"
 */
export function readTime(text: string, options: CsvOptions): number | string {
  const iso = toEpochMs(text);
  if (!Number.isNaN(iso)) return iso;
  const time = /^-?\d+(\.\d+)?$/.test(text) ? readCount(text, options) : readDate(text, options);
  return Number.isNaN(time) ? ADVICE : time;
}

function readCount(text: string, { timeUnit }: CsvOptions): number | string {
  if (timeUnit === 's') return toEpochMs(Number(`${text}e3`));
  if (timeUnit === 'ms' || SURELY_MILLISECONDS.test(text)) return toEpochMs(Number(text));
  return `if it counts from 1970, set timeUnit: 's' or timeUnit: 'ms'; otherwise ${ADVICE}`;
}

/** Spells the date again in ISO 8601, so that `toEpochMs` is the one judge of what exists. */
function readDate(text: string, { dateOrder }: CsvOptions): number | string {
  const match = DATE.exec(text.replace(/\s/g, ' '));
  if (!match) return ADVICE;
  const [, first, mark, second, third, clock = '0:00'] = match;
  const isName = (part: string) => /^\D/.test(part);

  if (/^\d{4}$/.test(first)) return assemble(first, second, third, clock);
  if (third.length !== 4) return 'write the year with four digits';
  if (isName(first)) return assemble(third, first, second, clock);
  if (isName(second)) return assemble(third, second, first, clock);
  // Even 31/01/2024 needs the option: otherwise some rows of a file would be read, and others not.
  const order = dateOrder ?? (mark === '.' ? 'dmy' : undefined);
  if (!order) return "say which comes first with dateOrder: 'dmy' or dateOrder: 'mdy'";
  return order === 'dmy' ? assemble(third, second, first, clock) : assemble(third, first, second, clock);
}

function assemble(year: string, month: string, day: string, clock: string): number {
  const match = CLOCK.exec(clock);
  if (!match) return Number.NaN;
  const [, hour, minutes, half, zone = ''] = match;
  if (half && Number(hour) > 12) return Number.NaN;

  const hourOfDay = half ? (Number(hour) % 12) + (half.toLowerCase() === 'pm' ? 12 : 0) : hour;
  const monthNumber = Number(month) || MONTHS.findIndex((name) => name.startsWith(month.toLowerCase())) + 1;
  const two = (part: string | number) => String(part).padStart(2, '0');
  return toEpochMs(`${year}-${two(monthNumber)}-${two(day)}T${two(hourOfDay)}${minutes}${zone}`);
}
