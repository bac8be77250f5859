import { emptyArray, filled } from '../../../core/arrays.js';
import type { Key } from '../../../core/keys.js';
import type { KeyedStore } from '../../../state/keyed-store.js';
import { SortedLists } from '../../../state/sorted-lists.js';
import type { Comparator } from '../../values/order.js';
import type { Row, Value } from '../../values/types.js';
import { rowIn } from '../delta.js';
import type { StepContext } from '../step.js';

const MAX_SHORT_ROWS = 32;

/**
 * For each key, rows and their weights, in order. It does what `SortedLists` does, and leaves the long
 * lists to that. A short list is one flat array, of each row's values and then its weight, which is
 * much less for the garbage collector to trace, and for a commit to gather.
 */
export class RowLists {
  private readonly short: KeyedStore<Value[]>;
  private readonly nodes: KeyedStore<unknown>;
  private readonly long: SortedLists<number, Row>;
  /** A row of a short list, while it is being compared. */
  private readonly probe: Value[];

  constructor(
    context: Pick<StepContext, 'store'>,
    name: string,
    private readonly width: number,
    private readonly compare: Comparator<Row>,
  ) {
    this.short = context.store(1, `${name}-short`, 'plain');
    this.nodes = context.store(1, `${name}-long`, 'plain');
    this.long = new SortedLists(this.nodes, compare);
    this.probe = filled<Value>(width, null);
  }

  has(key: Key): boolean {
    return this.short.slot(0).find(key) >= 0 || this.nodes.slot(0).find(key) >= 0;
  }

  /** Adds to a row's weight, and gives the sum. A row whose weight is not above 0 is not kept. */
  addTo(key: Key, row: Row, weight: number): number {
    const slot = this.short.slot(0);
    const entry = slot.edit(key);
    if (entry < 0 && (weight <= 0 || this.nodes.slot(0).find(key) >= 0))
      return this.long.addTo(key, row, weight);
    const list = entry < 0 ? emptyArray<Value>() : slot.values[entry];
    const sum = this.addToShort(list, row, weight);
    if (entry < 0) slot.add(key, [list]);
    else if (list.length === 0) slot.delete(key);
    else if (list.length > MAX_SHORT_ROWS * (this.width + 1)) {
      this.scan(key, (each, copies) => this.long.addTo(key, each, copies) > 0);
      slot.delete(key);
    }
    return sum;
  }

  /** Calls `visit` in order, for as long as it gives true. It skips the start of the list, for which `isBefore` holds. */
  scan(key: Key, visit: (row: Row, weight: number) => boolean, isBefore?: (row: Row) => boolean): void {
    const { width } = this;
    const slot = this.short.slot(0);
    const entry = slot.find(key);
    if (entry < 0) return void this.long.scan(key, visit, isBefore);
    const list = slot.values[entry];
    let at = 0;
    while (isBefore && at < list.length && isBefore(this.probeAt(list, at))) at += width + 1;
    while (at < list.length && visit(rowIn(list, at, width), list[at + width] as number)) at += width + 1;
  }

  release(): void {
    this.short.release();
    this.nodes.release();
  }

  private addToShort(list: Value[], row: Row, weight: number): number {
    const { width } = this;
    const stride = width + 1;
    let low = 0;
    for (let high = list.length / stride; low < high; ) {
      const middle = (low + high) >>> 1;
      const order = this.compare(this.probeAt(list, middle * stride), row);
      if (order === 0) return addAt(list, middle * stride, stride, weight);
      if (order < 0) low = middle + 1;
      else high = middle;
    }
    if (weight <= 0) return weight;
    const at = low * stride;
    for (let i = 0; i < stride; i++) list.push(null);
    for (let i = list.length - 1; i >= at + stride; i--) list[i] = list[i - stride];
    for (let i = 0; i < width; i++) list[at + i] = row[i];
    list[at + width] = weight;
    return weight;
  }

  private probeAt(list: readonly Value[], at: number): Row {
    const { probe } = this;
    for (let i = 0; i < probe.length; i++) probe[i] = list[at + i];
    return probe;
  }
}

/** Adds to the weight of the row that begins at `at`. */
function addAt(list: Value[], at: number, stride: number, weight: number): number {
  const sum = (list[at + stride - 1] as number) + weight;
  list[at + stride - 1] = sum;
  if (sum > 0) return sum;
  for (let i = at + stride; i < list.length; i++) list[i - stride] = list[i];
  for (let i = 0; i < stride; i++) list.pop();
  return sum;
}
