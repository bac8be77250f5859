/** An array is held as JSON. A number that JSON can't spell is its text inside an array of its own. */
import { SqlError, unsupported } from '../errors.js';
import { MAX_ARRAY_LENGTH } from '../limits.js';
import { checkLength, joinText, quoted } from './failures.js';
import type { Value } from './types.js';

function encode(item: Value): Value | [string] {
  if (typeof item === 'bigint') return [`${item}n`];
  if (Object.is(item, -0)) return ['-0'];
  return typeof item === 'number' && !Number.isFinite(item) ? [String(item)] : item;
}

function decode(item: Value | [string]): Value {
  if (!Array.isArray(item)) return item;
  return item[0].endsWith('n') ? BigInt(item[0].slice(0, -1)) : Number(item[0]);
}

export function checkArrayLength(length: number): void {
  if (length <= MAX_ARRAY_LENGTH) return;
  throw new SqlError('program_limit_exceeded', `an array can't have more than ${MAX_ARRAY_LENGTH} elements`);
}

export function toArray(items: readonly Value[]): string {
  checkArrayLength(items.length);
  checkLength(items.reduce<number>((sum, item) => sum + (typeof item === 'string' ? item.length : 0), 0));
  return JSON.stringify(items.map(encode));
}

export function itemsOf(array: string): Value[] {
  return JSON.parse(array).map(decode);
}

/** The texts of the elements of '{a,"b c",NULL}'. */
export function splitArrayText(text: string): (string | null)[] {
  const malformed = () =>
    new SqlError('invalid_text_representation', `malformed array literal: ${quoted(text)}`);
  const trimmed = text.trim();
  if (/^\[\d+:\d+\]/.test(trimmed)) throw unsupported('an array with bounds of its own');
  if (trimmed[0] !== '{' || trimmed.at(-1) !== '}') throw malformed();
  const body = trimmed.slice(1, -1).trimStart();
  if (body[0] === '{') throw unsupported('an array of more than one dimension');
  if (body === '') return [];
  const items: (string | null)[] = [];
  let start = 0;
  let isQuoted = false;
  for (let at = 0; at <= body.length; at++) {
    if (body[at] === '\\') at++;
    else if (body[at] === '"') isQuoted = !isQuoted;
    else if (!isQuoted && (body[at] === ',' || at === body.length)) {
      const item = parseElement(body.slice(start, at));
      if (item === undefined) throw malformed();
      checkArrayLength(items.push(item));
      start = at + 1;
    }
  }
  if (start <= body.length) throw malformed();
  return items;
}

function parseElement(text: string): string | null | undefined {
  const start = text.trimStart();
  // Escaped characters are masked, so that none is taken for a quote or for space.
  const masked = start.replace(/\\./gs, '__').trimEnd();
  const isQuoted = /^"[^"]*"$/.test(masked);
  if (!isQuoted && !/^[^"{}]+$/.test(masked)) return undefined;
  if (/^null$/i.test(masked)) return null;
  return start.slice(Number(isQuoted), masked.length - Number(isQuoted)).replace(/\\(.)/gs, '$1');
}

export function joinArrayText(items: readonly (string | null)[]): string {
  const texts = items.map((item) => {
    if (item === null) return 'NULL';
    return /^$|^null$|[{}",\\ \t\n\r\v\f]/i.test(item) ? `"${item.replace(/["\\]/g, '\\$&')}"` : item;
  });
  return `{${joinText(texts, ',')}}`;
}
