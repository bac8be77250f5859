import { compareKeys, type Key } from './keys.js';

/** Below this many keys, the tuned sort does not pay. */
const MIN_TUNED = 64;
const MAX_RANKED = 10;

/** The indexes of `keys`, in the order of the keys. */
export function plainKeyOrder(keys: readonly Key[]): Int32Array {
  return Int32Array.from(Array.from(keys.keys()).sort((a, b) => compareKeys(keys[a], keys[b])));
}

/**
 * The same, several times as fast for strings. The first characters in which they differ are packed
 * into one number together with the index, and a typed array sorts those without calling back.
 */
export function keyOrder(keys: readonly Key[]): Int32Array {
  if (keys.length < MIN_TUNED || !keys.every((key) => typeof key === 'string')) return plainKeyOrder(keys);
  const ranks = rank(keys).sort();
  const order = new Int32Array(keys.length);
  let runStart = 0;
  let runPrefix = -1;
  for (let i = 0; i <= order.length; i++) {
    const prefix = i < order.length ? Math.floor(ranks[i] / order.length) : Infinity;
    if (i < order.length) order[i] = ranks[i] - prefix * order.length;
    if (prefix === runPrefix) continue;
    if (i - runStart > 1) order.subarray(runStart, i).sort((a, b) => compareKeys(keys[a], keys[b]));
    runStart = i;
    runPrefix = prefix;
  }
  return order;
}

function rank(keys: readonly string[]): Float64Array {
  const start = sharedLength(keys);
  const { lowest, highest } = characterRange(keys, start);
  // Digit 0 stands for the end of the string. Staying below 2 ** 52 keeps the division above exact.
  const base = Math.max(2, highest - lowest + 2);
  const end = start + Math.min(MAX_RANKED, Math.floor(Math.log2(2 ** 52 / keys.length) / Math.log2(base)));
  const ranks = new Float64Array(keys.length);
  for (let i = 0; i < keys.length; i++) {
    const key = keys[i];
    let prefix = 0;
    for (let at = start; at < end; at++)
      prefix = prefix * base + (at < key.length ? key.charCodeAt(at) - lowest + 1 : 0);
    ranks[i] = prefix * keys.length + i;
  }
  return ranks;
}

function sharedLength(keys: readonly string[]): number {
  let shared = keys[0];
  for (const key of keys) {
    if (key.startsWith(shared)) continue;
    let length = 0;
    while (key.charCodeAt(length) === shared.charCodeAt(length)) length++;
    shared = shared.slice(0, length);
  }
  return shared.length;
}

function characterRange(keys: readonly string[], start: number): { lowest: number; highest: number } {
  let lowest = 0xffff;
  let highest = 0;
  for (const key of keys) {
    for (let at = Math.min(key.length, start + MAX_RANKED) - 1; at >= start; at--) {
      const code = key.charCodeAt(at);
      if (code < lowest) lowest = code;
      if (code > highest) highest = code;
    }
  }
  return { lowest, highest };
}
