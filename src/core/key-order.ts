import { compareKeys, type Key } from './keys.js';

/** Below this many keys, the tuned sort does not pay. */
const MIN_TUNED = 256;
const SAMPLE_SIZE = 32;
const MAX_PACKED = 9;
const RADIX_BITS = 11;
const DIGIT_MASK = (1 << RADIX_BITS) - 1;

interface Alphabet {
  readonly shared: string;
  readonly lowest: number;
  readonly base: number;
  readonly digits: number;
}

/** The indexes of `keys`, in the order of the keys. */
export function plainKeyOrder(keys: readonly Key[]): Int32Array {
  return Int32Array.from(Array.from(keys.keys()).sort((a, b) => compareKeys(keys[a], keys[b])));
}

/**
 * The same, several times as fast for strings. The first characters in which they differ are packed
 * into 32 bits and sorted by radix. Only keys that agree in those are ever compared.
 */
export function keyOrder(keys: readonly Key[]): Int32Array {
  if (keys.length < MIN_TUNED || !keys.every((key) => typeof key === 'string')) return plainKeyOrder(keys);
  const alphabet = survey(keys);
  const prefixes = new Uint32Array(keys.length).map((_, i) => pack(keys[i], alphabet));
  let order: Int32Array = new Int32Array(keys.length).map((_, i) => i);
  for (let shift = 0; shift < 32; shift += RADIX_BITS) order = sortByDigit(order, prefixes, shift);
  return breakTies(order, prefixes, keys);
}

/** What a sample suggests: a start that all keys share, and the range of the characters after it. */
function survey(keys: readonly string[]): Alphabet {
  const step = Math.floor(keys.length / SAMPLE_SIZE);
  const sample = Array.from({ length: SAMPLE_SIZE }, (_, i) => keys[i * step]).sort();
  const [first, last] = [sample[0], sample[SAMPLE_SIZE - 1]];
  let length = 0;
  while (length < first.length && first[length] === last[length]) length++;
  const characters = sample
    .map((key) => key.slice(length, length + MAX_PACKED))
    .join('')
    .split('')
    .sort();
  const [lowest, highest] = [characters[0] ?? ' ', characters.at(-1) ?? ' '].map((each) =>
    each.charCodeAt(0),
  );
  // Beside the characters there are digits for the end of a key, and for below and above the range.
  const base = highest - lowest + 4;
  return {
    shared: first.slice(0, length),
    lowest,
    base,
    digits: Math.min(MAX_PACKED, Math.floor(31.99 / Math.log2(base))),
  };
}

/** A smaller key never gets a larger number, even if the survey was wrong about it. */
function pack(key: string, { shared, lowest, base, digits }: Alphabet): number {
  const start = shared.length;
  for (let at = 0; at < start; at++) {
    if (key.charCodeAt(at) !== shared.charCodeAt(at)) return key < shared ? 0 : 0xffffffff;
  }
  let prefix = 0;
  let end = key.length;
  for (let at = start; at < start + digits; at++) {
    const digit = at < end ? Math.max(1, Math.min(base - 1, key.charCodeAt(at) - lowest + 2)) : 0;
    // Several characters share the outer digits, so what follows one says nothing about the order.
    if (digit === 1 || digit === base - 1) end = 0;
    prefix = prefix * base + digit;
  }
  return prefix;
}

/** One stable pass of a counting sort. */
function sortByDigit(order: Int32Array, prefixes: Uint32Array, shift: number): Int32Array {
  const starts = digitCounts(prefixes, shift);
  let total = 0;
  return scatter(
    order,
    prefixes,
    shift,
    starts.map((count) => {
      total += count;
      return total - count;
    }),
  );
}

function digitCounts(prefixes: Uint32Array, shift: number): Int32Array {
  const counts = new Int32Array(DIGIT_MASK + 1);
  for (let i = 0; i < prefixes.length; i++) counts[(prefixes[i] >>> shift) & DIGIT_MASK]++;
  return counts;
}

function scatter(order: Int32Array, prefixes: Uint32Array, shift: number, starts: Int32Array): Int32Array {
  const sorted = new Int32Array(order.length);
  for (let i = 0; i < order.length; i++)
    sorted[starts[(prefixes[order[i]] >>> shift) & DIGIT_MASK]++] = order[i];
  return sorted;
}

function breakTies(order: Int32Array, prefixes: Uint32Array, keys: readonly Key[]): Int32Array {
  for (let start = 0, end = 1; end <= order.length; end++) {
    if (end < order.length && prefixes[order[end]] === prefixes[order[start]]) continue;
    if (end - start > 1) order.subarray(start, end).sort((a, b) => compareKeys(keys[a], keys[b]));
    start = end;
  }
  return order;
}
