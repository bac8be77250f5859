import { filled } from '../../../core/arrays.js';
import type { Comparator } from '../../values/order.js';
import type { Row, Value } from '../../values/types.js';
import { rowIn } from '../delta.js';

/**
 * A few rows in order, as one array of each row's values and then its weight. That is much less for the
 * garbage collector to trace, and for a commit to gather, than a node of `SortedLists` with an array for each row.
 */
export type FlatList = Value[];

/** A longer list is too slow to change in place, and too large to save at each change. */
export const MAX_FLAT_ROWS = 32;

/** Reads and changes flat lists whose rows have `width` values. */
export class FlatLists {
  private readonly stride: number;
  private readonly probe: Value[];

  constructor(
    private readonly width: number,
    private readonly compare: Comparator<Row>,
  ) {
    this.stride = width + 1;
    this.probe = filled<Value>(width, null);
  }

  sizeOf(list: FlatList): number {
    return (list.length / this.stride) | 0;
  }

  rowAt(list: FlatList, place: number): Row {
    return rowIn(list, place * this.stride, this.width);
  }

  /** The same, but it is good only until the next call. */
  peekAt(list: FlatList, place: number): Row {
    const { probe } = this;
    for (let i = 0, at = place * this.stride; i < probe.length; i++) probe[i] = list[at + i];
    return probe;
  }

  weightAt(list: FlatList, place: number): number {
    return list[place * this.stride + this.width] as number;
  }

  /** Adds to a row's weight, and gives the sum. A row whose weight is not above 0 is not kept. */
  addTo(list: FlatList, row: Row, weight: number): number {
    let low = 0;
    // The last row is tried first, because rows often come in order.
    for (let high = this.sizeOf(list), middle = high - 1; low < high; middle = (low + high) >>> 1) {
      const order = this.compare(this.peekAt(list, middle), row);
      if (order === 0) return this.addAt(list, middle, weight);
      if (order < 0) low = middle + 1;
      else high = middle;
    }
    if (weight > 0) this.insertAt(list, low, row, weight);
    return weight;
  }

  private insertAt(list: FlatList, place: number, row: Row, weight: number): void {
    const { width, stride } = this;
    const at = place * stride;
    for (let i = 0; i < stride; i++) list.push(null);
    for (let i = list.length - 1; i >= at + stride; i--) list[i] = list[i - stride];
    for (let i = 0; i < width; i++) list[at + i] = row[i];
    list[at + width] = weight;
  }

  private addAt(list: FlatList, place: number, weight: number): number {
    const { width, stride } = this;
    const sum = this.weightAt(list, place) + weight;
    list[place * stride + width] = sum;
    if (sum > 0) return sum;
    for (let i = (place + 1) * stride; i < list.length; i++) list[i - stride] = list[i];
    for (let i = 0; i < stride; i++) list.pop();
    return sum;
  }
}
