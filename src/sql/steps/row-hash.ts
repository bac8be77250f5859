/** Hashes of values, for the tables that find rows in memory. */
import { hashKey } from '../../core/keys.js';
import type { Value } from '../values/types.js';

/** Differs from run to run, so that nobody can choose rows that collide. No result depends on it. */
export const SEED = (Math.random() * 2 ** 32) | 0;

const float = new Float64Array(1);
const floatBits = new Int32Array(float.buffer);

export function mix(hash: number, bits: number): number {
  const product = Math.imul(hash ^ bits, 0x85ebca6b);
  const spread = Math.imul(product ^ (product >>> 15), 0xc2b2ae35);
  return spread ^ (spread >>> 16);
}

/** Adds a value to a hash. Four integers in a row get hashes in a row, so serial keys share a line of the cache. */
export function hashValue(hash: number, value: Value): number {
  if (value === null) return mix(hash, 0x6e756c6c);
  if (typeof value === 'boolean') return mix(hash, value ? 1 : 0);
  if (typeof value !== 'number') return hashKey(value, hash);
  if ((value | 0) === value || Number.isNaN(value)) return (mix(hash, value >> 2) + (value & 3)) | 0;
  float[0] = value;
  return mix(mix(hash, floatBits[0]), floatBits[1]);
}

/** `Object.is`, which is a call that most values can do without. */
export function isIdentical(a: Value, b: Value): boolean {
  return (a === b && a !== 0) || Object.is(a, b);
}
