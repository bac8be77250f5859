import type { Key } from '../../../core/keys.js';
import { KeyIndex } from '../../../state/key-index.js';
import type { MaterializedView, Table } from '../../plan/catalog.js';
import type { Delta } from '../../steps/step.js';
import { keyMaker } from '../../values/order.js';
import type { Row, Value } from '../../values/types.js';
import type { RelationRows } from '../engine-contract.js';
import { identityOf, NetChanges } from '../net-changes.js';

const NOWHERE = -1;
const MIN_HOLES = 1024;

/**
 * The committed rows of a table or a view: a list in the order of arrival, and an index that finds a
 * row's place by its key, or by all its values if there is no key.
 */
export class StoredRows implements RelationRows {
  size = 0;
  /** By place. A row that has left leaves a hole. */
  private rows: (Row | undefined)[] = [];
  private counts: number[] = [];
  /** By place, for as many as are indexed: the place of the last identical row before it. */
  private earlier: number[] = [];
  private holes = 0;
  private readonly index = new KeyIndex();
  /** By entry of the index: the place of its newest row. */
  private readonly places: number[] = [];
  private readonly isKeyed: boolean;
  /** False if rows seldom or never leave, so that the index is best made only when one does. */
  private readonly indexesAtOnce: boolean;
  private readonly keyOfRow: (row: Row) => Key;
  private readonly keyOfValues: (values: Row) => Key;
  private readonly followers = new Set<(delta: Delta, epoch: number) => void>();

  constructor({ kind, key, columns, isAppendOnly }: Table | MaterializedView) {
    const types = (key ?? []).map((place) => columns[place].type);
    this.isKeyed = key !== undefined;
    this.indexesAtOnce = this.isKeyed || (kind !== 'table' && !isAppendOnly);
    this.keyOfRow = key ? keyMaker(key, types) : identityOf;
    this.keyOfValues = keyMaker([...types.keys()], types);
  }

  all(): Row[] {
    const { rows, counts } = this;
    const all = new Array<Row>(this.size);
    let next = 0;
    for (let place = 0; place < rows.length; place++) {
      for (let copies = counts[place]; copies > 0; copies--) all[next++] = rows[place] as Row;
    }
    return all;
  }

  /** Each row with the number of its copies. */
  asDelta(): Delta {
    return {
      rows: this.rows.filter((row) => row !== undefined),
      weights: this.counts.filter((count) => count > 0),
    };
  }

  get(values: readonly Value[]): Row | undefined {
    const entry = this.index.find(this.keyOfValues(values));
    return entry < 0 ? undefined : this.rows[this.places[entry]];
  }

  follow(hear: (delta: Delta, epoch: number) => void): () => void {
    const follower: typeof hear = (delta, epoch) => hear(delta, epoch);
    this.followers.add(follower);
    return () => void this.followers.delete(follower);
  }

  /**
   * Applies the changes of whole epochs. They may come in any order, even a row's removal before its arrival.
   * Tells whether they all fit. They are committed in any case, so it makes the best of those that don't.
   */
  apply(deltas: Iterable<Delta>): boolean {
    let early: NetChanges | undefined;
    for (const { rows, weights } of deltas) {
      for (let i = 0; i < rows.length; i++) {
        const left = this.change(rows[i], weights[i]);
        if (left === 0) continue;
        early ??= new NetChanges();
        early.add(rows[i], left);
      }
    }
    const { rows = [], weights = [] } = early?.result() ?? {};
    let fits = true;
    for (const [i, row] of rows.entries()) {
      if (this.change(row, weights[i]) === 0) continue;
      fits = false;
      if (this.isKeyed) this.force(row, weights[i]);
    }
    if (this.holes > Math.max(MIN_HOLES, this.rows.length / 2)) this.closeHoles();
    return fits;
  }

  /** Tells its followers of changes that have been applied. */
  announce(deltas: readonly Delta[], epoch: number): void {
    if (this.followers.size === 0) return;
    const changes = new NetChanges();
    for (const delta of deltas) changes.addAll(delta);
    const net = changes.result();
    if (net.rows.length > 0) for (const hear of [...this.followers]) hear(net, epoch);
  }

  /** Gives the part of the weight that can't be applied yet. */
  private change(row: Row, weight: number): number {
    if (weight < 0) return -this.remove(row, -weight);
    if (this.indexesAtOnce) {
      const key = this.keyOfRow(row);
      const entry = this.index.find(key);
      if (this.isKeyed && (entry >= 0 || weight > 1)) return weight;
      if (entry >= 0) {
        this.counts[this.places[entry]] += weight;
        this.size += weight;
        return 0;
      }
      this.enter(key, entry);
    }
    this.rows.push(row);
    this.counts.push(weight);
    this.size += weight;
    return 0;
  }

  /** Lets the key alone decide which row leaves. */
  private force(row: Row, weight: number): void {
    const entry = this.index.find(this.keyOfRow(row));
    if (entry >= 0) this.remove(this.rows[this.places[entry]] as Row, 1);
    if (weight > 0) this.change(row, 1);
  }

  /** Indexes the next place. `entry` is what the index has just found for `key`. */
  private enter(key: Key, entry: number): void {
    const place = this.earlier.push(entry < 0 ? NOWHERE : this.places[entry]) - 1;
    this.places[entry < 0 ? this.index.add(key) : entry] = place;
  }

  /** Gives the number of copies that were not there. */
  private remove(row: Row, copies: number): number {
    const { rows, counts, earlier, places, index } = this;
    while (earlier.length < rows.length) {
      const key = this.keyOfRow(rows[earlier.length] as Row);
      this.enter(key, index.find(key));
    }
    const entry = index.find(this.keyOfRow(row));
    if (entry < 0 || !areIdentical(rows[places[entry]] as Row, row)) return copies;
    let left = copies;
    while (left > 0 && places[entry] !== NOWHERE) {
      const place = places[entry];
      const taken = Math.min(left, counts[place]);
      left -= taken;
      counts[place] -= taken;
      if (counts[place] > 0) break;
      rows[place] = undefined;
      this.holes++;
      places[entry] = earlier[place];
    }
    if (places[entry] === NOWHERE) index.delete(entry);
    this.size -= copies - left;
    return left;
  }

  private closeHoles(): void {
    const { rows, places } = this;
    let next = 0;
    const moves = Int32Array.from(rows, (row) => (row ? next++ : NOWHERE));
    const moved = (place: number): number => (place === NOWHERE ? NOWHERE : moves[place]);
    const stays = (_: unknown, place: number): boolean => rows[place] !== undefined;
    for (let entry = 0; entry < places.length; entry++) places[entry] = moved(places[entry]);
    this.earlier = this.earlier.filter(stays).map(moved);
    this.counts = this.counts.filter(stays);
    this.rows = rows.filter(stays);
    this.holes = 0;
  }
}

function areIdentical(a: Row, b: Row): boolean {
  return a === b || a.every((value, i) => Object.is(value, b[i]));
}
