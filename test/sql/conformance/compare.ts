/** How a result is compared with the lines that a script expects. */
import { toText } from '../../../src/sql/values/text.js';
import type { Field, Row } from '../../../src/sql/values/types.js';

const DIGITS = 12;
const NUMBER = /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i;
const TIME = /^(\d\d:\d\d:\d\d)(\.\d+)?(?:(\+00)(?::00)?)?$/;

export function lineOf(row: Row, columns: readonly Field[]): string {
  const cells = row.map((value, i) =>
    value === null ? 'NULL' : toText(columns[i].type, value) || '(empty)',
  );
  return cells.join(' ');
}

/** Numbers and times compare by value: `20.210` is `20.21`, and `+00:00` is `+00`. A long integer keeps all its digits. */
function plainWord(word: string): string {
  if (/^-?\d{13,}$/.test(word)) return word;
  if (NUMBER.test(word)) return String(Number(Number(word).toPrecision(DIGITS)));
  const [, time, fraction = '', zone = ''] = TIME.exec(word) ?? [];
  return time ? time + fraction.replace(/\.?0*$/, '') + zone : word;
}

/** Two results agree if this gives the same for both. */
export function comparable(lines: readonly string[], sortsRows: boolean): string[] {
  const plain = lines.map((line) => line.trim().split(/\s+/).map(plainWord).join(' '));
  return sortsRows ? plain.sort() : plain;
}
