/** Functions that make strings out of other values. */
import { SqlError } from '../../errors.js';
import { badArgument, checkLength, joinText } from '../../values/failures.js';
import { lengthOf } from '../../values/strings.js';
import { toText } from '../../values/text.js';
import type { Type, Value } from '../../values/types.js';
import { converter } from '../casts.js';
import { numberFormatter } from '../formats/number-format.js';
import { type Overload, overload, prepared, remembered, SAFE, type Site } from '../overload.js';

/** The key words that can't be the name of a column, a function or a type just anywhere. */
const KEY_WORDS = new Set(
  `all analyse analyze and any array as asc asymmetric authorization between bigint binary bit boolean both case
  cast char character check coalesce collate collation column concurrently constraint create cross current_catalog
  current_date current_role current_schema current_time current_timestamp current_user dec decimal default
  deferrable desc distinct do else end except exists extract false fetch float for foreign freeze from full grant
  greatest group grouping having ilike in initially inner inout int integer intersect interval into is isnull join
  json lateral leading least left like limit localtime localtimestamp national natural nchar none normalize not
  notnull null nullif numeric offset on only or order out outer overlaps overlay placing position precision primary
  real references returning right row select session_user setof similar smallint some substring symmetric
  system_user table tablesample then time timestamp to trailing treat trim true union unique user using values
  varchar variadic verbose when where window with`.split(/\s+/),
);

const VARIADIC = { rest: 'any', takesNulls: true } as const;
const SPECIFIER = /%(?:%|(?:(\d+)\$)?(-*)(?:(\d+)|(\*)(?:(\d+)\$)?)?(.?))/gs;

export function quoteIdentifier(name: string): string {
  checkLength(name.length);
  return /^[a-z_][a-z\d_]*$/.test(name) && !KEY_WORDS.has(name) ? name : `"${name.replaceAll('"', '""')}"`;
}

function quoteLiteral(text: string | null): string {
  if (text === null) return 'NULL';
  checkLength(text.length);
  return `${text.includes('\\') ? 'E' : ''}'${text.replace(/['\\]/g, '$&$&')}'`;
}

function textsOf(types: readonly Type[], values: readonly Value[]): (string | null)[] {
  return values.map((value, i) => (value === null ? null : toText(types[i], value)));
}

function concatenate(separator: string, texts: readonly (string | null)[]): string {
  const present = texts.filter((text) => text !== null);
  return joinText(present, separator);
}

function formatOne(style: string, text: string | null): string {
  if (style === 's') return text ?? '';
  if (style === 'L') return quoteLiteral(text);
  if (style !== 'I')
    throw badArgument(`unrecognized format() type specifier "${style}"`, 'For a "%", write "%%".');
  if (text !== null) return quoteIdentifier(text);
  throw new SqlError('null_value_not_allowed', 'null values cannot be formatted as an SQL identifier');
}

/** `texts` starts with the template, so its arguments count from 1. */
function format(texts: readonly (string | null)[]): string | null {
  let next = 1;
  let length = 0;
  const take = (place: string | undefined) => {
    if (place) next = Number(place);
    if (next < 1 || next >= texts.length) throw badArgument('too few arguments for format()');
    return texts[next++];
  };
  const filled = texts[0]?.replace(SPECIFIER, (whole, place, dashes, digits, star, widthPlace, style) => {
    if (whole === '%%') return '%';
    const width = Number(star ? take(widthPlace) : (digits ?? 0));
    if (!Number.isInteger(width)) throw badArgument('a width for format() must be an integer');
    const text = formatOne(style, take(place));
    length += Math.max(text.length, Math.abs(width));
    checkLength(length);
    const padding = ' '.repeat(Math.max(0, Math.abs(width) - lengthOf(text)));
    return dashes || width < 0 ? text + padding : padding + text;
  });
  return filled ?? null;
}

function joinTwo(a: string, b: string): string {
  checkLength(a.length + b.length);
  return a + b;
}

function joiner({ types }: Site): (a: Value, b: Value) => string {
  const [left, right] = types.map((type) => converter(type, 'varchar'));
  return (a, b) => joinTwo(left(a) as string, right(b) as string);
}

function quoter({ types }: Site): (value: Value) => string {
  const convert = converter(types[0], 'varchar');
  return (value) => quoteLiteral(value === null ? null : (convert(value) as string));
}

export const PRINTING: readonly Overload[] = [
  overload('||', ['varchar', 'varchar'], 'varchar', joinTwo),
  prepared('||', ['varchar', 'scalar'], 'varchar', joiner),
  prepared('||', ['scalar', 'varchar'], 'varchar', joiner),
  prepared(
    'concat',
    ['any'],
    'varchar',
    ({ types }) =>
      (...values) =>
        concatenate('', textsOf(types, values)),
    VARIADIC,
  ),
  prepared(
    'concat_ws',
    ['varchar', 'any'],
    'varchar',
    ({ types }) =>
      (...values) => {
        const [separator, ...texts] = textsOf(types, values);
        return separator === null ? null : concatenate(separator, texts);
      },
    VARIADIC,
  ),
  prepared(
    'format',
    ['varchar'],
    'varchar',
    ({ types }) =>
      (...values) =>
        format(textsOf(types, values)),
    VARIADIC,
  ),
  overload('quote_ident', ['varchar'], 'varchar', quoteIdentifier),
  prepared('quote_literal', ['any'], 'varchar', quoter),
  prepared('quote_nullable', ['any'], 'varchar', quoter, { takesNulls: true }),
  overload('md5', ['varchar'], 'varchar', md5, SAFE),
  overload('to_hex', ['int4'], 'varchar', (value) => (value >>> 0).toString(16), SAFE),
  overload('to_hex', ['int8'], 'varchar', (value) => BigInt.asUintN(64, BigInt(value)).toString(16), SAFE),
  ...(['int4', 'int8', 'numeric', 'float8'] as const).map((type) =>
    prepared('to_char', [type, 'varchar'], 'varchar', () => {
      const formatterOf = remembered(numberFormatter);
      return (value, template) =>
        formatterOf(template)(type === 'float8' ? (value as number) : String(value));
    }),
  ),
];

/** Every worker loads this file, and `node:crypto` is slow to load. */
function md5(text: string): string {
  return process.getBuiltinModule('node:crypto').createHash('md5').update(text).digest('hex');
}
