/** The narrowest type that holds every value in a sample of one field. */
import { type Json, JsonNumber } from '../../values/jsonb.js';
import type { Type } from '../../values/types.js';
import { plainNumber, type Spelling, textReader } from './read-text.js';

/** What stands for "no value" among numbers, times or booleans. Among texts it is a text. */
export const MISSING_MARK: RegExp = /^(?:-+|\?|#?n\/?a|nan|null|none|nil|\\n)$/i;

/** Such as a postcode or a telephone number, which a number would spoil. */
const CODE = /^(?:0\d|\+\d{7})/;
const HAS_DATE = /\d{4}/;
const HAS_CLOCK = /\d:\d\d/;
const HAS_ZONE = /:\d\d(?:[.,]\d+)? ?(?:[ap]m ?)?(?:z|[+-]\d[\d:]*|(?![ap]m)[a-z][\w/+:-]+)$/i;
/** More digits than any double is printed with. */
const TOO_MANY_DIGITS = /[1-9]\d{17}/;
const MAX_INT8 = 2n ** 63n - 1n;

function fitsAll(texts: Iterable<string>, read: (text: string) => unknown): boolean {
  try {
    for (const text of texts) read(text);
    return true;
  } catch {
    return false;
  }
}

function typeOfNumbers(plain: readonly string[]): Type {
  const wholes = plain.filter((text) => /^[+-]?\d+$/.test(text));
  const largest = wholes.reduce((most, text) => {
    const size = text.length < 16 ? 0n : BigInt(text.replace(/^[+-]/, ''));
    return size > most ? size : most;
  }, 0n);
  if (wholes.length === plain.length) return largest <= MAX_INT8 ? 'int8' : 'numeric';
  const hasLong = plain.some((text) => TOO_MANY_DIGITS.test(text.replace('.', '').replace(/0+$/, '')));
  return hasLong || largest > Number.MAX_SAFE_INTEGER ? 'numeric' : 'float8';
}

function typeOfTimes(texts: readonly string[], spelling: Spelling): Type | undefined {
  if (!texts.every((text) => HAS_DATE.test(text) && !/^[\d.]{11,}$/.test(text))) return undefined;
  if (!fitsAll(texts, textReader('timestamptz', spelling))) return undefined;
  if (!texts.some((text) => HAS_CLOCK.test(text))) return 'date';
  return texts.some((text) => HAS_ZONE.test(text)) ? 'timestamptz' : 'timestamp';
}

/** For the cells of a CSV file. */
export function typeOfCells(cells: ReadonlySet<string>, spelling: Spelling): Type {
  const texts = Array.from(cells, (cell) => cell.trim()).filter(
    (text) => text !== '' && !MISSING_MARK.test(text),
  );
  if (texts.length === 0) return 'varchar';
  if (texts.every((text) => /^(?:true|false)$/i.test(text))) return 'boolean';
  const plain: string[] = [];
  if (fitsAll(texts, (text) => plain.push(plainNumber(text, spelling)))) {
    if (texts.some((text) => CODE.test(text))) return 'varchar';
    // `12,0` is read as 12, but its column is one of fractions.
    const hasFraction = texts.some((text) => /[.,]\d\d?$/.test(text));
    const type = typeOfNumbers(plain);
    return type === 'int8' && hasFraction ? 'float8' : type;
  }
  return typeOfTimes(texts, spelling) ?? 'varchar';
}

/** For the values of a JSON field. A string stays one, unless all are times in ISO 8601. */
export function typeOfJson(all: readonly Json[]): Type {
  const values = all.filter((json) => json !== null);
  if (values.length === 0) return 'varchar';
  if (values.some((json) => Array.isArray(json) || json instanceof Map)) return 'jsonb';
  if (values.every((json) => typeof json === 'boolean')) return 'boolean';
  if (values.every((json) => json instanceof JsonNumber))
    return typeOfNumbers(values.map(({ text }) => text));
  const isIso = (json: Json): json is string =>
    typeof json === 'string' && /^\d{4}-\d\d-\d\d(?:$|[T ]\d\d?:)/i.test(json);
  return (values.every(isIso) && typeOfTimes([...new Set(values)], {})) || 'varchar';
}
