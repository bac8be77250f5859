import { compareKeys, type Key } from './keys.js';

/** Below this many keys, the tuned sort does not pay. */
const MIN_TUNED = 64;
const MAX_PACKED = 9;
const RADIX_BITS = 11;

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
  const prefixes = pack(keys, sharedLength(keys));
  let order: Int32Array = new Int32Array(keys.length).map((_, i) => i);
  for (let shift = 0; shift < 32; shift += RADIX_BITS) order = sortByDigit(order, prefixes, shift);
  return breakTies(order, prefixes, keys);
}

function sharedLength(keys: readonly string[]): number {
  const first = keys[0];
  let shared = first.length;
  for (let i = 1; i < keys.length && shared > 0; i++) {
    let length = 0;
    while (length < shared && keys[i].charCodeAt(length) === first.charCodeAt(length)) length++;
    shared = length;
  }
  return shared;
}

/** Characters are digits in the smallest base that holds them all, with 0 for the end of the string. */
function pack(keys: readonly string[], start: number): Uint32Array {
  const [lowest, highest] = characterRange(keys, start, Int32Array.of(0xffff, 0));
  const base = Math.max(2, highest - lowest + 2);
  const end = start + Math.min(MAX_PACKED, Math.floor(31.99 / Math.log2(base)));
  return new Uint32Array(keys.length).map((_, i) => {
    const key = keys[i];
    let prefix = 0;
    for (let at = start; at < end; at++) {
      prefix = prefix * base + (at < key.length ? key.charCodeAt(at) - lowest + 1 : 0);
    }
    return prefix;
  });
}

function characterRange(keys: readonly string[], start: number, range: Int32Array): Int32Array {
  for (let i = 0; i < keys.length; i++) {
    const key = keys[i];
    for (let at = Math.min(key.length, start + MAX_PACKED) - 1; at >= start; at--) {
      range[0] = Math.min(range[0], key.charCodeAt(at));
      range[1] = Math.max(range[1], key.charCodeAt(at));
    }
  }
  return range;
}

/** One stable pass of a counting sort. */
function sortByDigit(order: Int32Array, prefixes: Uint32Array, shift: number): Int32Array {
  const mask = (1 << RADIX_BITS) - 1;
  const starts = new Int32Array(mask + 2);
  const sorted = new Int32Array(order.length);
  for (let i = 0; i < order.length; i++) starts[((prefixes[i] >>> shift) & mask) + 1]++;
  for (let digit = 0; digit < mask; digit++) starts[digit + 1] += starts[digit];
  for (let i = 0; i < order.length; i++) sorted[starts[(prefixes[order[i]] >>> shift) & mask]++] = order[i];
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
