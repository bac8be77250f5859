import { pickItems } from '../../core/arrays.js';
import { keyOrder } from '../../core/key-order.js';
import type { Key } from '../../core/keys.js';
import { MinHeap } from '../../core/min-heap.js';
import { keyOf, slotOf } from './address.js';
import type { Span } from './bytes.js';
import { CachedSlot, type SlotOwner } from './cached-slot.js';

/** What an empty `CachedSlot` takes. */
const SLOT_BYTES = 1200;

/** The slots that are in memory, and what they weigh. */
export class Cache<V> implements SlotOwner<V> {
  readonly slots = new Map<number, CachedSlot<V>>();
  readonly changedSlots = new Set<CachedSlot<V>>();
  readonly unweighedSlots = new Set<CachedSlot<V>>();
  /** As of the last `reweigh`. */
  entries = 0;
  bytes = 0;
  /** The numbers of the slots that have entries. One that has none any more stays until it comes to the top. */
  private order = new MinHeap<number>((a, b) => a < b);
  private orderLength = 0;
  private recent: CachedSlot<V> | undefined;

  constructor(
    readonly width: number,
    readonly fetch: (slot: number, key: Key) => readonly V[] | undefined,
    readonly resize: (change: number) => void,
  ) {}

  slot(number: number): CachedSlot<V> {
    if (this.recent?.number !== number) this.recent = this.slots.get(number) ?? this.open(number);
    return this.recent;
  }

  /** The flags of the entry at `address`, or 0 if it is not here. */
  flagsOf(address: Span): number {
    return this.slots.get(slotOf(address))?.flagsOf(keyOf(address)) ?? 0;
  }

  firstSlot(): number {
    for (let number = this.order.peek(); number !== undefined; number = this.order.peek()) {
      if (this.slots.get(number)?.live) return number;
      this.order.pop();
      this.orderLength--;
    }
    return Infinity;
  }

  noteFilled(number: number): void {
    this.order.push(number);
    this.orderLength++;
  }

  remove(slot: CachedSlot<V>): void {
    this.slots.delete(slot.number);
    this.changedSlots.delete(slot);
    this.unweighedSlots.delete(slot);
    this.recent = undefined;
    this.entries -= slot.weighedEntries;
    this.bytes -= SLOT_BYTES + slot.bytes;
  }

  markSaved(): void {
    for (const slot of this.changedSlots) {
      this.bytes -= slot.bytes;
      slot.markSaved();
      this.bytes += slot.bytes;
    }
    this.changedSlots.clear();
  }

  /** Brings `entries` and `bytes` up to date, and removes the slots that hold nothing. */
  reweigh(): void {
    if (this.unweighedSlots.size === 0) return;
    for (const slot of this.unweighedSlots) {
      const { weighedEntries, bytes } = slot;
      slot.reweigh();
      this.entries += slot.weighedEntries - weighedEntries;
      this.bytes += slot.bytes - bytes;
      if (slot.weighedEntries === 0) this.remove(slot);
    }
    this.unweighedSlots.clear();
    if (this.orderLength > 2 * this.slots.size) this.renewOrder();
  }

  private open(number: number): CachedSlot<V> {
    const slot = new CachedSlot(number, this);
    this.slots.set(number, slot);
    this.unweighedSlots.add(slot);
    this.bytes += SLOT_BYTES;
    return slot;
  }

  /** Timers that are cancelled before they are due would otherwise pile up in `order`. */
  private renewOrder(): void {
    this.order = new MinHeap((a, b) => a < b);
    this.orderLength = 0;
    for (const number of this.slots.keys()) this.noteFilled(number);
  }
}

/** Some entries of `slot`, in the order of their keys. */
export function inKeyOrder<V>(slot: CachedSlot<V>, entries: Int32Array): Int32Array {
  if (entries.length < 2) return entries;
  return keyOrder(pickItems(slot.keys, entries, entries.length)).map((i) => entries[i]);
}
