import { setAddress } from './address.js';
import { ByteWriter } from './bytes.js';
import { type Cache, inKeyOrder } from './cache.js';
import { DIRTY, NEW } from './cached-slot.js';
import { CHANGED, DELETED, type RunWriter } from './run.js';
import type { ValueCodec } from './value-codec.js';

/** Writes all that the cache has and the disk lacks. */
export function spill<V>(cache: Cache<V>, codec: ValueCodec<V>, writer: RunWriter): void {
  const address = new ByteWriter();
  const values = new ByteWriter();
  for (const number of Float64Array.from(cache.slots.keys()).sort()) {
    const slot = cache.slot(number);
    for (const entry of inKeyOrder(slot, slot.select(DIRTY, 0))) {
      const flags = slot.flagsAt(entry);
      if (flags & DELETED && flags & NEW) continue;
      values.end = 0;
      if (!(flags & DELETED)) codec.writeEntry(values, slot.values, entry);
      setAddress(address, number, slot.keys[entry]);
      writer.add(flags & (DELETED | CHANGED), address, values.bytes, 0, values.end);
    }
  }
}
