import { compareKeys } from '../../core/keys.js';
import type { Page } from '../keyed-store.js';
import { keyOf } from './address.js';
import { inKeyOrder } from './cache.js';
import type { CachedSlot } from './cached-slot.js';
import type { Cursor } from './cursor.js';
import { PageBuilder, pagesOf } from './pages.js';
import { DELETED } from './run.js';
import type { ValueCodec } from './value-codec.js';

/**
 * The two parts of a slot that was taken, in one key order. Where both have a key, the cache counts.
 * `onRead` is called for each entry that only the disk had.
 */
export function* interleave<V>(
  slot: CachedSlot<V>,
  records: Iterable<Cursor>,
  codec: ValueCodec<V>,
  onRead: () => void,
): Generator<Page<V>> {
  const { width } = codec;
  const cached = inKeyOrder(slot, slot.select(0, 0));
  const isLive = (entry: number): boolean => !(slot.flagsAt(entry) & DELETED);
  let page = new PageBuilder<V>(slot.number, width);
  let next = 0;
  for (const record of records) {
    const key = keyOf(record);
    // The cached entries below the record come first, and then the record or the one that replaces it.
    for (let order = -1; order < 0; ) {
      order = next < cached.length ? compareKeys(slot.keys[cached[next]], key) : 1;
      if (order > 0) {
        page.add(key, codec.valuesOf(record), 0, record.recordBytes);
        onRead();
      } else {
        const entry = cached[next++];
        if (isLive(entry)) page.add(slot.keys[entry], slot.values, entry * width, slot.weightAt(entry));
      }
      if (page.isFull) {
        yield page.finish();
        page = new PageBuilder(slot.number, width);
      }
    }
  }
  if (!page.isEmpty) yield page.finish();
  yield* pagesOf(slot, cached.subarray(next).filter(isLive));
}
