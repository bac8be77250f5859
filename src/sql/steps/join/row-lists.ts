import { emptyArray } from '../../../core/arrays.js';
import type { Key } from '../../../core/keys.js';
import type { KeyedStore } from '../../../state/keyed-store.js';
import { SortedLists } from '../../../state/sorted-lists.js';
import type { Comparator } from '../../values/order.js';
import type { Row, Value } from '../../values/types.js';
import { type FlatList, FlatLists, MAX_FLAT_ROWS } from '../ordered/flat-list.js';
import type { StepContext } from '../step.js';

/** For each key, rows and their weights, in order. It does what `SortedLists` does, but keeps short lists flat. */
export class RowLists {
  private readonly short: KeyedStore<FlatList>;
  private readonly nodes: KeyedStore<unknown>;
  private readonly long: SortedLists<number, Row>;
  private readonly flat: FlatLists;

  constructor(context: Pick<StepContext, 'store'>, name: string, width: number, compare: Comparator<Row>) {
    this.short = context.store(1, `${name}-short`, 'plain');
    this.nodes = context.store(1, `${name}-long`, 'plain');
    this.long = new SortedLists(this.nodes, compare);
    this.flat = new FlatLists(width, compare);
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
    const sum = this.flat.addTo(list, row, weight);
    if (entry < 0) slot.add(key, [list]);
    else if (list.length === 0) slot.delete(key);
    else if (this.flat.sizeOf(list) > MAX_FLAT_ROWS) {
      this.scan(key, (each, copies) => this.long.addTo(key, each, copies) > 0);
      slot.delete(key);
    }
    return sum;
  }

  /** Calls `visit` in order, for as long as it gives true. It skips the start of the list, for which `isBefore` holds. */
  scan(key: Key, visit: (row: Row, weight: number) => boolean, isBefore?: (row: Row) => boolean): void {
    const { flat } = this;
    const slot = this.short.slot(0);
    const entry = slot.find(key);
    if (entry < 0) return void this.long.scan(key, visit, isBefore);
    const list = slot.values[entry];
    const size = flat.sizeOf(list);
    let place = 0;
    while (place < size && isBefore?.(flat.peekAt(list, place))) place++;
    while (place < size && visit(flat.rowAt(list, place), flat.weightAt(list, place))) place++;
  }

  release(): void {
    this.short.release();
    this.nodes.release();
  }
}
