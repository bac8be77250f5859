const SLOT_BITS = 13;
const MAX_CACHED_LENGTH = 32;
/** After this many misses more than hits, a field is taken to have too many values to remember. */
const MAX_DEBT = 2 << SLOT_BITS;
const REST_CALLS = 1 << 20;

/** A list of each length, to be filled with character codes. */
const codeLists = Array.from({ length: MAX_CACHED_LENGTH + 1 }, (_, length) =>
  Array.from({ length }, () => 0),
);

/**
 * The recent ASCII values of one field. Most fields repeat a few values, and giving the same string
 * again saves making it, and saves a `Map` from hashing it. No string refers to the block that it came from.
 *
 * @example
 * cache.get(Buffer.from('eu-west-1'), 0, 2, hash); // 'eu'
 */
export class StringCache {
  private slots: string[] | undefined;
  private debt = 0;
  private restCalls = 0;

  /** The string from `start` to `end`. Equal bytes must come with an equal `hash`. */
  get(bytes: Buffer, start: number, end: number, hash: number): string {
    if (end - start > MAX_CACHED_LENGTH) return bytes.toString('latin1', start, end);
    if (this.restCalls > 0) {
      this.restCalls--;
      return shortString(bytes, start, end);
    }

    this.slots ??= new Array<string>(1 << SLOT_BITS).fill('');
    // Multiplying by the golden ratio spreads similar hashes, such as those of numbered keys.
    const slot = Math.imul(hash, 0x9e3779b1) >>> (32 - SLOT_BITS);
    const known = this.slots[slot];
    if (spells(known, bytes, start, end)) {
      if (this.debt > 0) this.debt--;
      return known;
    }
    if (++this.debt > MAX_DEBT) {
      this.debt = 0;
      this.restCalls = REST_CALLS;
    }
    const made = shortString(bytes, start, end);
    this.slots[slot] = made;
    return made;
  }
}

function spells(text: string, bytes: Buffer, start: number, end: number): boolean {
  if (text.length !== end - start) return false;
  for (let at = start; at < end; at++) if (text.charCodeAt(at - start) !== bytes[at]) return false;
  return true;
}

/** For a few characters this is faster than `bytes.toString()`, which calls into C++. */
function shortString(bytes: Buffer, start: number, end: number): string {
  const codes = codeLists[end - start];
  for (let at = start; at < end; at++) codes[at - start] = bytes[at];
  return String.fromCharCode(...codes);
}
