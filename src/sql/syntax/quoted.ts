/** What runs from an opening mark to a closing one. These are loops, since a long text overflows a regex. */
import { isSqlError, SqlError } from '../errors.js';

/** Where something ends, and what it means. */
export interface Scanned {
  readonly end: number;
  readonly value: string;
}

const NEVER_CLOSED = 'is never closed';

/** Whether more text could mend this error. */
export function isNeverClosed(error: unknown): boolean {
  return isSqlError(error) && error.reason.endsWith(NEVER_CLOSED);
}

function neverClosed(what: string, at: number): SqlError {
  return new SqlError('syntax_error', `syntax error: this ${what} ${NEVER_CLOSED}`, { at });
}

/** Comments nest. */
export function scanComment(text: string, at: number): Scanned {
  const marks = /\/\*|\*\//g;
  marks.lastIndex = at;
  let depth = 0;
  for (let mark = marks.exec(text); mark; mark = marks.exec(text)) {
    depth += mark[0] === '/*' ? 1 : -1;
    if (depth === 0) return { end: marks.lastIndex, value: '' };
  }
  throw neverClosed('comment', at);
}

/** Inside, the quote is written twice. */
function scanQuotes(text: string, at: number, what: string): Scanned {
  const quote = text[at];
  let close = text.indexOf(quote, at + 1);
  while (close >= 0 && text[close + 1] === quote) close = text.indexOf(quote, close + 2);
  if (close < 0) throw neverClosed(what, at);
  const inside = text.slice(at + 1, close);
  return { end: close + 1, value: inside.includes(quote) ? inside.replaceAll(quote + quote, quote) : inside };
}

export function scanQuotedName(text: string, at: number): Scanned {
  const scanned = scanQuotes(text, at, 'quoted name');
  if (scanned.value !== '') return scanned;
  const hint = "An empty string is written ''.";
  throw new SqlError('syntax_error', 'syntax error: a quoted name is empty', { at, hint });
}

const GAP = /[ \t\f\n\r]+|--[^\n\r]*/y;

/** Strings with only a line break between them are one. Gives the place of the next quote, if so. */
function continuation(text: string, from: number): number | undefined {
  let at = from;
  for (GAP.lastIndex = at; GAP.test(text); ) at = GAP.lastIndex;
  return text[at] === "'" && /[\n\r]/.test(text.slice(from, at)) ? at : undefined;
}

function scanPieces(text: string, at: number, scanPiece: (at: number) => Scanned): Scanned {
  let { end, value } = scanPiece(at);
  for (let next = continuation(text, end); next !== undefined; next = continuation(text, end)) {
    const piece = scanPiece(next);
    end = piece.end;
    value += piece.value;
  }
  return { end, value };
}

export function scanString(text: string, at: number): Scanned {
  return scanPieces(text, at, (start) => scanQuotes(text, start, 'string'));
}

/** `tag` is `$$`, or such as `$body$`. */
export function scanDollarString(text: string, at: number, tag: string): Scanned {
  const close = text.indexOf(tag, at + tag.length);
  if (close < 0) throw neverClosed('string', at);
  return { end: close + tag.length, value: text.slice(at + tag.length, close) };
}

/** `E'…'`, in which a backslash starts an escape. */
export function scanEscapeString(text: string, at: number): Scanned {
  const { end, value } = scanPieces(text, at + 1, (start) => {
    for (let i = start + 1; i < text.length; i++) {
      if (text[i] === '\\' || (text[i] === "'" && text[i + 1] === "'")) i++;
      else if (text[i] === "'") return { end: i + 1, value: text.slice(start + 1, i) };
    }
    throw neverClosed('string', at);
  });
  return { end, value: withoutEscapes(value, at) };
}

const ESCAPE = /''|\\(?:[0-7]{1,3}|x[\da-fA-F]{1,2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|.)/gs;
const CONTROLS: Readonly<Record<string, string>> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };

/** An octal or `\x` escape is one byte of UTF-8, so neighbouring ones are decoded together. */
function withoutEscapes(raw: string, at: number): string {
  const invalid = (): SqlError =>
    new SqlError('character_not_in_repertoire', 'an escape in this string makes no valid character', { at });
  const bytes: number[] = [];
  const value = raw.replace(ESCAPE, (found: string, offset: number) => {
    const letter = found[1];
    if (isByte(raw, offset)) {
      bytes.push(letter === 'x' ? Number.parseInt(found.slice(2), 16) : Number.parseInt(found.slice(1), 8));
      if (isByte(raw, offset + found.length)) return '';
      const encoded = Buffer.from(bytes.splice(0));
      const decoded = encoded.toString();
      if (!encoded.equals(Buffer.from(decoded))) throw invalid();
      return decoded;
    }
    if (letter !== 'u' && letter !== 'U') return CONTROLS[letter] ?? letter;
    const code = Number.parseInt(found.slice(2), 16);
    if (!(code <= 0x10ffff)) throw invalid();
    return String.fromCodePoint(code);
  });
  if (value.includes('\0') || /\p{Surrogate}/u.test(value)) throw invalid();
  return value;
}

function isByte(raw: string, offset: number): boolean {
  return /^\\([0-7]|x[\da-fA-F])/.test(raw.slice(offset, offset + 3));
}
