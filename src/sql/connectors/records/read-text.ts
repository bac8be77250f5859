/** Values from text, as people and spreadsheets write it. What could mean two things is refused. */
import { readNumber } from '../../../connectors/files/spelled-number.js';
import { readTime } from '../../../connectors/files/spelled-time.js';
import { dateOf } from '../../values/calendar.js';
import type { Int8 } from '../../values/int8.js';
import { fromJs } from '../../values/js.js';
import { parseNumeric, trimScale } from '../../values/numeric.js';
import { parseText } from '../../values/text.js';
import type { Type, Value } from '../../values/types.js';

/** The conventions of one file. */
export interface Spelling {
  /** What stands between cells, which says something about the decimal mark. */
  readonly separator?: string | undefined;
  readonly decimal?: '.' | ',' | undefined;
  readonly dateOrder?: 'dmy' | 'mdy' | undefined;
  readonly timeUnit?: 's' | 'ms' | undefined;
}

/** Its message, which may be empty, says what to do. */
export class Misfit extends Error {}

const WHOLE = /^[+-]?\d+$/;
const PLAIN = /^[+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|nan|inf|infinity)$/i;
/** A double holds this many digits exactly. */
const EXACT_DIGITS = 15;

/** A number with no marks but a decimal point. */
export function plainNumber(text: string, { separator = ',', decimal }: Spelling): string {
  const pointIsDecimal = decimal === '.' || (decimal === undefined && separator !== ';');
  if ((pointIsDecimal ? PLAIN : WHOLE).test(text)) return text;
  const value = readNumber(text, separator, decimal);
  if (typeof value === 'string') throw new Misfit(value);
  const digits = text.replace(/\D/g, '');
  if (digits.length <= EXACT_DIGITS || /e/i.test(text)) return String(value);
  const fraction = /[.,](\d*)$/.exec(text)?.[1] ?? '';
  const sign = value < 0 ? '-' : '';
  const withPoint = `${sign}${digits.slice(0, digits.length - fraction.length)}.${fraction}`;
  return Number(withPoint) === value ? withPoint : sign + digits;
}

/** `5.0` is 5, but `5.5` is never rounded. */
export function wholeNumber(type: Type, plain: string): Value {
  return parseText(type, WHOLE.test(plain) ? plain : trimScale(parseNumeric(plain)));
}

const ISO_DATE = /^\d{4,6}-\d\d-\d\d(?!\d)/;
const NAMES_MONTH_AND_YEAR = /\b[a-z]{3,9}[ ,-]+(?:\d\d?[ ,-]+)?\d{4}\b/i;
const ofMilliseconds = fromJs('timestamptz');

/** A time with an offset becomes UTC, even for a column that has no zone. */
function timeReader(type: Type, { dateOrder, timeUnit }: Spelling): (text: string) => Value {
  const options = { ...(dateOrder && { dateOrder }), ...(timeUnit && { timeUnit }) };
  const asSql = (text: string): Value => parseText(type === 'date' ? 'date' : 'timestamptz', text);
  return (text) => {
    if (ISO_DATE.test(text)) return asSql(text.replace(/(?<=:\d\d),(?=\d)/, '.'));
    const ms = readTime(text, options);
    if (typeof ms === 'number')
      return type === 'date' ? dateOf(ofMilliseconds(ms) as Int8) : ofMilliseconds(ms);
    if (NAMES_MONTH_AND_YEAR.test(text)) return asSql(text);
    throw new Misfit(ms);
  };
}

/** It is given no empty text, and no white space at the ends unless `type` is varchar. */
export function textReader(type: Type, spelling: Spelling): (text: string) => Value {
  switch (type) {
    case 'int2':
    case 'int4':
    case 'int8':
      return (text) => wholeNumber(type, plainNumber(text, spelling));
    case 'float4':
    case 'float8':
    case 'numeric':
      return (text) => parseText(type, plainNumber(text, spelling));
    case 'date':
    case 'timestamp':
    case 'timestamptz':
      return timeReader(type, spelling);
    default:
      return (text) => parseText(type, text);
  }
}
