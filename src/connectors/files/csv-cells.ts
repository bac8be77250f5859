import type { Column } from './csv-columns.js';
import type { CsvHeader } from './csv-header.js';
import type { ColumnType, CsvOptions } from './csv-options.js';
import { readNumber } from './spelled-number.js';
import { readTime } from './spelled-time.js';

const BOOLEANS = new Map([
  ...['true', 't', 'yes', 'y', '1'].map((word) => [word, true] as const),
  ...['false', 'f', 'no', 'n', '0'].map((word) => [word, false] as const),
]);

const EXPECTED = { number: 'a number', time: 'a time', boolean: 'true or false' };
const LOOKS_MISSING = /^(|-+|\?|#?n\/?a|nan|null|none|nil|\\n)$/i;

/**
 * Gives a function that reads the cells of one column, and throws for a cell of the wrong type.
 *
 * @example
 * cellReader({ name: 'temp', type: 'number' }, header, { missing: ['NA'] })('NA'); // null
 */
export function cellReader(
  { name, type }: Column,
  { separator, trim }: CsvHeader,
  options: CsvOptions,
): (cell: string) => unknown {
  if (type === undefined) return trim ? (cell) => cell.trim() : (cell) => cell;

  const { missing } = options;
  if (type === 'string') {
    return (cell) => {
      const text = trim ? cell.trim() : cell;
      return missing?.includes(text) ? null : text;
    };
  }

  const read = valueReader(type, separator, options);
  return (cell) => {
    const text = cell.trim();
    if (missing && (text === '' || missing.includes(text))) return null;
    const value = read(text);
    if (typeof value !== 'string') return value;
    const advice = LOOKS_MISSING.test(text) ? `to read it as null, set missing: ['${text}']` : value;
    const got = JSON.stringify(text.length > 100 ? `${text.slice(0, 100)}…` : text);
    throw new Error(`column "${name}" must be ${EXPECTED[type]}, got ${got}${advice && `; ${advice}`}`);
  };
}

/** A reader gives a value, or else a string: advice for the user, which may be empty. */
function valueReader(
  type: Exclude<ColumnType, 'string'>,
  separator: string,
  options: CsvOptions,
): (text: string) => number | boolean | string {
  if (type === 'number') return (text) => readNumber(text, separator, options.decimal);
  if (type === 'time') return (text) => readTime(text, options);
  return (text) => BOOLEANS.get(text.toLowerCase()) ?? '';
}
