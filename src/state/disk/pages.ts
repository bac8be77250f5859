import { emptyArray } from '../../core/arrays.js';
import type { Key } from '../../core/keys.js';
import type { Page } from '../keyed-store.js';
import type { CachedSlot } from './cached-slot.js';

const PAGE_ENTRIES = 4096;
/** A page ends with the entry that brings it to this many bytes. */
const PAGE_BYTES = 1 << 20;

/** Collects entries of one slot into a page that owns its arrays. */
export class PageBuilder<V> {
  private readonly keys: Key[] = emptyArray();
  private readonly values: V[] = emptyArray();
  private bytes = 0;

  constructor(
    private readonly slot: number,
    private readonly width: number,
    private readonly maxEntries = PAGE_ENTRIES,
  ) {}

  get isEmpty(): boolean {
    return this.keys.length === 0;
  }

  get isFull(): boolean {
    return this.keys.length >= this.maxEntries || this.bytes >= PAGE_BYTES;
  }

  /** Adds an entry whose values begin at `values[start]`. */
  add(key: Key, values: readonly V[], start: number, bytes: number): void {
    this.keys.push(key);
    for (let i = 0; i < this.width; i++) this.values.push(values[start + i]);
    this.bytes += bytes;
  }

  finish(): Page<V> {
    const { slot, keys, values } = this;
    const entries = new Int32Array(keys.length);
    for (let i = 0; i < entries.length; i++) entries[i] = i;
    return { slot, keys, values, entries };
  }
}

/** As many of `entries`, from the first on, as make a page. It shares the slot's arrays. */
export function firstPage<V>(slot: CachedSlot<V>, entries: Int32Array): Page<V> {
  const most = Math.min(entries.length, PAGE_ENTRIES);
  let count = 0;
  for (let bytes = 0; count < most && bytes < PAGE_BYTES; count++) bytes += slot.weightAt(entries[count]);
  return { slot: slot.number, keys: slot.keys, values: slot.values, entries: entries.subarray(0, count) };
}

export function* pagesOf<V>(slot: CachedSlot<V>, entries: Int32Array): Generator<Page<V>> {
  for (let start = 0; start < entries.length; ) {
    const page = firstPage(slot, entries.subarray(start));
    start += page.entries.length;
    yield page;
  }
}
