/** An estimate of the bytes that a message holds, for mailboxes that are bounded by bytes. */
export function sizeOf(value: unknown, seen = new Set<object>()): number {
  if (typeof value === 'string') return value.length;
  if (typeof value !== 'object' || value === null || seen.has(value)) return 8;
  if (ArrayBuffer.isView(value) || value instanceof ArrayBuffer) return value.byteLength;
  seen.add(value);
  let bytes = 16;
  for (const item of value instanceof Map || value instanceof Set ? value : Object.values(value)) {
    bytes += sizeOf(item, seen);
  }
  return bytes;
}
