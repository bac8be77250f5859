const POINTER_BYTES = 8;
const HEADER_BYTES = 32;
/** What a `Map` or `Set` spends on an item, beside the item. */
const TABLE_BYTES = 24;
/** Most values are shallower than this, and so are weighed without a list of what has been seen. */
const CYCLE_DEPTH = 2;
/** A deeper value can't be saved anyway. */
const MAX_DEPTH = 1000;

/** Roughly how many bytes of memory `value` takes. */
export function weigh(value: unknown, depth = 0, seen?: Set<object>): number {
  if (typeof value === 'number') return 2 * POINTER_BYTES;
  if (typeof value === 'string') return HEADER_BYTES + value.length;
  if (typeof value === 'bigint') return HEADER_BYTES + (value.toString(16).length >> 1);
  if (typeof value !== 'object' || value === null || depth > MAX_DEPTH) return POINTER_BYTES;
  if (depth >= CYCLE_DEPTH && seen?.has(value)) return POINTER_BYTES;
  if (depth >= CYCLE_DEPTH) seen?.add(value);
  return HEADER_BYTES + weighContents(value, depth + 1, seen ?? (depth > 0 ? new Set() : undefined));
}

function weighContents(object: object, depth: number, seen: Set<object> | undefined): number {
  let bytes = 0;
  if (Array.isArray(object)) for (const item of object) bytes += weigh(item, depth, seen);
  else if (object instanceof Set) for (const item of object) bytes += TABLE_BYTES + weigh(item, depth, seen);
  else if (object instanceof Map) {
    for (const [key, item] of object)
      bytes += TABLE_BYTES + weigh(key, depth, seen) + weigh(item, depth, seen);
  } else if (ArrayBuffer.isView(object) || object instanceof ArrayBuffer) bytes = object.byteLength;
  else for (const field in object) bytes += weigh((object as Record<string, unknown>)[field], depth, seen);
  return bytes;
}
