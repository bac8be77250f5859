import { emptyArray } from '../../../core/arrays.js';
import type { Key } from '../../../core/keys.js';
import type { KeyedStore } from '../../../state/keyed-store.js';
import type { Top } from '../../plan/plan.js';
import { columnsOf } from '../../plan/shape.js';
import type { Value } from '../../values/types.js';
import type { DeltaBuilder } from '../delta.js';
import { Changes, type RowOrder } from '../ordered/changes.js';
import { type FlatList, FlatLists, MAX_FLAT_ROWS } from '../ordered/flat-list.js';
import type { Delta } from '../step.js';

/** The partitions of a top that have few rows, as most do. They need no cut, because counting from the start is as quick. */
export class ShortTops {
  private readonly lists: FlatLists;
  private readonly start: number;
  private readonly end: number;

  constructor(
    { input, offset, limit }: Top,
    private readonly order: RowOrder,
    readonly store: KeyedStore<FlatList>,
  ) {
    this.lists = new FlatLists(columnsOf(input).length, order);
    this.start = offset;
    this.end = offset + limit;
  }

  /** Applies netted changes, unless the partition might then have too many rows. Tells whether it has. */
  apply(key: Key, changes: Delta, out: DeltaBuilder): boolean {
    const { lists } = this;
    const { rows, weights } = changes;
    const slot = this.store.slot(0);
    const entry = slot.edit(key);
    const list = entry < 0 ? emptyArray<Value>() : slot.values[entry];
    let size = lists.sizeOf(list);
    for (let i = 0; i < weights.length; i++) size += Math.sign(weights[i]);
    if (size > MAX_FLAT_ROWS) return false;
    this.report(list, changes, out);
    for (let i = 0; i < rows.length; i++) lists.addTo(list, rows[i], weights[i]);
    if (list.length === 0) slot.delete(key);
    else if (entry < 0) slot.add(key, [list]);
    return true;
  }

  /** Removes a partition, and gives its rows. */
  take(key: Key): Changes {
    const { lists } = this;
    const slot = this.store.slot(0);
    const entry = slot.find(key);
    const list = entry < 0 ? [] : slot.values[entry];
    const taken = new Changes();
    for (let i = 0; i < lists.sizeOf(list); i++) taken.add(lists.rowAt(list, i), lists.weightAt(list, i));
    slot.delete(key);
    return taken;
  }

  /** Walks through the list and its changes together, and counts the rows that it passes, as they were and as they will be. */
  private report(list: FlatList, { rows, weights }: Delta, out: DeltaBuilder): void {
    const { lists, end } = this;
    const size = lists.sizeOf(list);
    let before = 0;
    let after = 0;
    for (let place = 0, i = 0; (before < end || after < end) && (place < size || i < rows.length); ) {
      const side =
        place === size ? 1 : i === rows.length ? -1 : this.order(lists.peekAt(list, place), rows[i]);
      const had = side <= 0 ? lists.weightAt(list, place) : 0;
      const has = side >= 0 ? Math.max(0, had + weights[i]) : had;
      const weight = this.copiesShown(after, has) - this.copiesShown(before, had);
      if (weight !== 0) out.add(side >= 0 ? rows[i] : lists.rowAt(list, place), weight);
      before += had;
      after += has;
      if (side <= 0) place++;
      if (side >= 0) i++;
    }
  }

  /** How many copies of a row are in the result, if `rank` rows come before them. */
  private copiesShown(rank: number, copies: number): number {
    return Math.max(0, Math.min(rank + copies, this.end) - Math.max(rank, this.start));
  }
}
