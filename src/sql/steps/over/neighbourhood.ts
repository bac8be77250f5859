import type { Key } from '../../../core/keys.js';
import type { Row } from '../../values/types.js';
import type { Entry, Partitions } from './partitions.js';

type Item = readonly [Row, Entry];

/** Reads as far as it is asked to. */
class Side {
  private readonly items: Item[] = [];

  constructor(private readonly source: Iterator<Item>) {}

  at(steps: number): Item | undefined {
    while (steps >= this.items.length) {
      const { done, value } = this.source.next();
      if (done) return undefined;
      this.items.push(value);
    }
    return this.items[steps];
  }
}

/** The rows around a place in a partition. The first at or after it has the index 0, and those before it count down from -1. */
export class Neighbourhood {
  private readonly before: Side;
  private readonly after: Side;
  private readonly skipped: number;

  constructor({ lists, order }: Partitions, key: Key, place: Row) {
    this.before = new Side(lists.descending(key, place));
    this.after = new Side(lists.ascending(key, place));
    const first = this.after.at(0);
    this.skipped = first && order(first[0], place) === 0 ? 1 : 0;
  }

  row(index: number): Row | undefined {
    return this.item(index)?.[0];
  }

  entry(index: number): Entry | undefined {
    return this.item(index)?.[1];
  }

  private item(index: number): Item | undefined {
    return index < 0 ? this.before.at(this.skipped - 1 - index) : this.after.at(index);
  }
}
