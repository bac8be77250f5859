import type { StringCache } from './string-cache.js';

const LF = 0x0a;
const CR = 0x0d;
const SPACE = 0x20;
const QUOTE = 0x22;
const MINUS = 0x2d;
const DOT = 0x2e;
const ZERO = 0x30;
const NINE = 0x39;
const BACKSLASH = 0x5c;
const CLOSING_BRACE = 0x7d;
const LAST_ASCII = 0x7f;

const wordOf = (text: string) => Buffer.from(text).readInt32LE();
const NULL = wordOf('null');
const TRUE = wordOf('true');
const FALS = wordOf('fals');
const ALSE = wordOf('alse');

/**
 * A double holds any 15 digits and these powers of ten exactly. Dividing one by the other rounds
 * once, so it gives the same number as parsing the text.
 */
const EXACT_DIGITS = 15;
const POWERS_OF_TEN = Float64Array.from({ length: EXACT_DIGITS + 1 }, (_, power) => Number(`1e${power}`));

/**
 * Reads the commonest JSON values straight from bytes, for generated parsers. Whatever is rare or
 * wrong (an escape, a non-ASCII character, an exponent, a leading zero) it leaves to `JSON.parse`,
 * either by giving `undefined` or by stopping at a byte that no shape allows after a value.
 *
 * @example
 * const cursor = new JsonCursor(Buffer.from('12.5,'));
 * cursor.value(0, cache); // 12.5, and cursor.at is 4
 */
export class JsonCursor {
  readonly bytes: Buffer;
  readonly view: DataView;
  /** The byte after what was last read. */
  at = 0;

  constructor(bytes: Buffer) {
    this.bytes = bytes;
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  /** The value at `start`. */
  value(start: number, cache: StringCache): string | number | boolean | null | undefined {
    const first = this.bytes[start];
    if (first === QUOTE) return this.string(start + 1, cache);
    return first <= NINE ? this.number(start) : this.keyword(start);
  }

  /** Passes a closing brace and the end of its line, if they stand at `start`. */
  closeLine(start: number): boolean {
    const { bytes } = this;
    if (bytes[start] !== CLOSING_BRACE) return false;
    let at = start + 1;
    if (at < bytes.length && bytes[at] === CR) at++;
    if (at < bytes.length && bytes[at] === LF) at++;
    this.at = at;
    return at > start + 1 || at === bytes.length;
  }

  private string(start: number, cache: StringCache): string | undefined {
    const { bytes } = this;
    let hash = 0;
    for (let at = start; at < bytes.length; at++) {
      const byte = bytes[at];
      if (byte === QUOTE) {
        this.at = at + 1;
        return cache.get(bytes, start, at, hash);
      }
      if (byte < SPACE || byte === BACKSLASH || byte > LAST_ASCII) break;
      hash = (Math.imul(hash, 31) + byte) | 0;
    }
    return undefined;
  }

  private number(start: number): number | undefined {
    const { bytes } = this;
    const first = bytes[start] === MINUS ? start + 1 : start;
    let at = first;
    let dot = -1;
    let digits = 0;
    for (; at < bytes.length; at++) {
      const byte = bytes[at];
      if (byte >= ZERO && byte <= NINE) digits = digits * 10 + (byte - ZERO);
      else if (byte === DOT && dot === -1) dot = at;
      else break;
    }
    const wholeDigits = (dot === -1 ? at : dot) - first;
    if (wholeDigits === 0 || dot === at - 1 || (wholeDigits > 1 && bytes[first] === ZERO)) return undefined;

    this.at = at;
    const decimals = dot === -1 ? 0 : at - dot - 1;
    if (wholeDigits + decimals > EXACT_DIGITS) return Number(bytes.toString('latin1', start, at));
    const size = decimals === 0 ? digits : digits / POWERS_OF_TEN[decimals];
    return first === start ? size : -size;
  }

  private keyword(start: number): boolean | null | undefined {
    // Even the short keywords are followed by a brace or a comma.
    if (start + 5 > this.bytes.length) return undefined;
    const word = this.view.getInt32(start, true);
    this.at = start + 4;
    if (word === NULL) return null;
    if (word === TRUE) return true;
    this.at = start + 5;
    return word === FALS && this.view.getInt32(start + 1, true) === ALSE ? false : undefined;
  }
}
