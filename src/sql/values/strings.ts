/** SQL counts and orders strings by code point, and JavaScript by UTF-16 unit. */

const SURROGATE = /[\ud800-\udfff]/;

/** Moves the surrogates above all other units. */
function rankOf(unit: number): number {
  return unit < 0xd800 ? unit : unit < 0xe000 ? unit + 0x2000 : unit - 0x800;
}

export function compareStrings(a: string, b: string): number {
  if (a === b) return 0;
  const length = Math.min(a.length, b.length);
  for (let i = 0; i < length; i++) {
    const x = a.charCodeAt(i);
    const y = b.charCodeAt(i);
    if (x !== y) return rankOf(x) - rankOf(y);
  }
  return a.length - b.length;
}

/** The offset that lies `count` characters after `start`, or the end. */
export function advance(text: string, start: number, count: number): number {
  let at = start;
  for (let i = 0; i < count && at < text.length; i++) at += (text.codePointAt(at) as number) > 0xffff ? 2 : 1;
  return at;
}

export function lengthOf(text: string): number {
  if (!SURROGATE.test(text)) return text.length;
  let length = 0;
  for (let at = 0; at < text.length; at = advance(text, at, 1)) length++;
  return length;
}

/** As `slice`, in characters. A negative place is the start. */
export function sliceOf(text: string, from: number, to = Infinity): string {
  const start = advance(text, 0, from);
  return text.slice(start, to >= text.length ? text.length : advance(text, start, to - Math.max(from, 0)));
}
