import { compareKeys, type Key } from '../core/keys.js';
import type { KeyedStore } from './keyed-store.js';
import {
  type Batch,
  type Change,
  type Compare,
  firstFrom,
  insertAt,
  mergeLeaf,
  type Node,
  placeIn,
  removeAt,
} from './sorted-node.js';

/** A node that grows beyond this is split in two. */
const MAX_NODE_ITEMS = 32;
const ROOT = 0;

interface Step<S> {
  readonly id: number;
  readonly node: Node<S>;
  readonly at: number;
}

/**
 * For each key, values in the order of their sub-keys: a join's side by time, say. Each list is a B+
 * tree whose nodes are entries of a store, so a commit saves only the nodes that changed, and a list
 * may be larger than memory. A short list is one entry.
 *
 * A value must be changed only through `edit` or `set`, and no list while it is being read.
 *
 * @example
 * const lists = new SortedLists<string>(context.store(1, 'sides'));
 * lists.set('ada', 5, 'five');
 * for (const [time, text] of lists.ascending('ada', 3)) console.log(time, text);
 */
export class SortedLists<V, S = Key> {
  /** `compare` orders the sub-keys. It is needed unless they are keys, and must not change while a list lives. */
  constructor(
    private readonly store: KeyedStore<unknown>,
    private readonly compare = compareKeys as Compare<S>,
  ) {}

  get(key: Key, sub: S): V | undefined {
    return this.lookUp(key, sub, 'find');
  }

  /** The same, but the value counts as changed, so it may be changed in place. */
  edit(key: Key, sub: S): V | undefined {
    return this.lookUp(key, sub, 'edit');
  }

  set(key: Key, sub: S, value: V): void {
    this.setAt(key, this.pathTo(key, sub), sub, value);
  }

  /** Tells whether it was there. */
  delete(key: Key, sub: S): boolean {
    const path = this.pathTo(key, sub);
    const isThere = path.length > 0 && holds(path[path.length - 1], sub, this.compare);
    if (isThere) this.deleteAt(key, path);
    return isThere;
  }

  /** For lists of counts: adds to one, and gives the sum. A count that is not above 0 is not kept. */
  addTo(this: SortedLists<number, S>, key: Key, sub: S, amount: number): number {
    const path = this.pathTo(key, sub);
    const last = path.at(-1);
    const before = last && holds(last, sub, this.compare) ? (last.node.items[last.at] as number) : 0;
    if (before + amount > 0) this.setAt(key, path, sub, before + amount);
    else if (before > 0) this.deleteAt(key, path);
    return before + amount;
  }

  /**
   * Sets or deletes many at once, and visits each node only once. `subs` must ascend, with none twice.
   * `change` is called for each in turn, and gives its new value, or `undefined` for none.
   */
  merge(key: Key, subs: readonly S[], change: Change<V>): void {
    if (subs.length === 0) return;
    if (!this.node(key, ROOT, 'find'))
      this.store.slot(ROOT).add(key, [{ subs: [], items: [], isLeaf: true }]);
    const root = this.mergeInto(key, ROOT, { subs, change }, 0, subs.length);
    if (root.subs.length === 0) this.removeNode(key, ROOT);
    while (root.subs.length > MAX_NODE_ITEMS) Object.assign(root, this.spread(key, root, subs));
  }

  /**
   * Calls `visit` in ascending order, for as long as it gives true. It skips the start of the list, for
   * which `isBefore` holds. This does what `ascending` does, but makes no object for each value.
   */
  scan(key: Key, visit: (sub: S, value: V) => boolean, isBefore?: (sub: S) => boolean, id = ROOT): boolean {
    const node = this.node(key, id, 'find');
    if (!node) return true;
    const { subs, items, isLeaf } = node;
    let at = isLeaf ? 0 : 1;
    for (let high = subs.length; isBefore && at < high; ) {
      const middle = (at + high) >>> 1;
      if (isBefore(subs[middle])) at = middle + 1;
      else high = middle;
    }
    if (!isLeaf && !this.scan(key, visit, isBefore, items[at - 1] as number)) return false;
    for (; at < subs.length; at++) {
      const goesOn = isLeaf
        ? visit(subs[at], items[at] as V)
        : this.scan(key, visit, undefined, items[at] as number);
      if (!goesOn) return false;
    }
    return true;
  }

  first(key: Key): readonly [sub: S, value: V] | undefined {
    let node = this.node(key, ROOT, 'find');
    while (node && !node.isLeaf) node = this.read(key, node.items[0] as number);
    return node && [node.subs[0], node.items[0] as V];
  }

  /** From `from` on, or from the start. */
  ascending(key: Key, from?: S): Generator<readonly [sub: S, value: V]> {
    return this.walk(key, ROOT, from, 1);
  }

  /** From `from` down, or from the end. */
  descending(key: Key, from?: S): Generator<readonly [sub: S, value: V]> {
    return this.walk(key, ROOT, from, -1);
  }

  /** Removes a key's whole list. */
  clear(key: Key, id = ROOT): void {
    const node = this.node(key, id, 'find');
    if (node && !node.isLeaf) for (const child of node.items) this.clear(key, child as number);
    this.store.slot(id).delete(key);
  }

  private *walk(key: Key, id: number, from: S | undefined, step: 1 | -1): Generator<readonly [S, V]> {
    const node = this.node(key, id, 'find');
    if (!node) return;
    const { subs, items, isLeaf } = node;
    let at = from === undefined ? (step > 0 ? 0 : subs.length - 1) : placeIn(node, from, this.compare);
    if (isLeaf && step > 0 && from !== undefined && (at < 0 || this.compare(subs[at], from) < 0)) at++;
    for (let bound = from; at >= 0 && at < subs.length; at += step, bound = undefined) {
      if (isLeaf) yield [subs[at], items[at] as V];
      else yield* this.walk(key, items[at] as number, bound, step);
    }
  }

  private lookUp(key: Key, sub: S, how: 'find' | 'edit'): V | undefined {
    const last = this.pathTo(key, sub).at(-1);
    if (!last || !holds(last, sub, this.compare)) return undefined;
    return (how === 'find' ? last.node : this.node(key, last.id, how))?.items[last.at] as V;
  }

  /** From the root to the leaf where `sub` belongs. It is empty if the key has no list. */
  private pathTo(key: Key, sub: S): Step<S>[] {
    const path: Step<S>[] = [];
    let id = ROOT;
    for (let node = this.node(key, id, 'find'); node; node = this.read(key, id)) {
      const at = placeIn(node, sub, this.compare);
      path.push({ id, node, at });
      if (node.isLeaf) break;
      id = node.items[at] as number;
    }
    return path;
  }

  private setAt(key: Key, path: Step<S>[], sub: S, value: V): void {
    const last = path.pop();
    if (!last) this.store.slot(ROOT).add(key, [{ subs: [sub], items: [value], isLeaf: true }]);
    else if (holds(last, sub, this.compare))
      (this.node(key, last.id, 'edit') as Node<S>).items[last.at] = value;
    else this.insert(key, path, last.id, last.at + 1, sub, value);
  }

  /** Nodes are not joined when they run low, only removed when they are empty. */
  private deleteAt(key: Key, path: Step<S>[]): void {
    for (let step = path.pop(); step; step = path.pop()) {
      const { id, at } = step;
      const node = this.node(key, id, 'edit') as Node<S>;
      removeAt(node.subs, at);
      removeAt(node.items, at);
      if (node.subs.length > 0) break;
      this.removeNode(key, id);
    }
  }

  private insert(key: Key, parents: Step<S>[], id: number, at: number, sub: S, item: unknown): void {
    const node = this.node(key, id, 'edit') as Node<S>;
    insertAt(node.subs, at, sub);
    insertAt(node.items, at, item);
    if (node.subs.length <= MAX_NODE_ITEMS) return;
    // A list that grows at its end, as those in time order do, leaves full nodes behind it.
    const cut = at === MAX_NODE_ITEMS ? at : MAX_NODE_ITEMS / 2;
    const upper = { subs: node.subs.splice(cut), items: node.items.splice(cut), isLeaf: node.isLeaf };
    const upperId = this.addNode(key, upper);
    const parent = parents.pop();
    if (parent) this.insert(key, parents, parent.id, parent.at + 1, upper.subs[0], upperId);
    else {
      const lowerId = this.addNode(key, { subs: node.subs, items: node.items, isLeaf: node.isLeaf });
      Object.assign(node, { subs: [node.subs[0], upper.subs[0]], items: [lowerId, upperId], isLeaf: false });
    }
  }

  /** Gives the node, which may now be empty or too large. */
  private mergeInto(key: Key, id: number, batch: Batch<V, S>, start: number, end: number): Node<S> {
    const node = this.read(key, id);
    if (node.isLeaf) return mergeLeaf(this.node(key, id, 'edit') as Node<S>, batch, start, end, this.compare);
    const { subs } = batch;
    for (let from = start, to = end; from < end; from = to, to = end) {
      const at = placeIn(node, subs[from], this.compare);
      if (at + 1 < node.subs.length) to = firstFrom(subs, node.subs[at + 1], from, end, this.compare);
      const childId = node.items[at] as number;
      const child = this.mergeInto(key, childId, batch, from, to);
      if (child.subs.length > 0 && child.subs.length <= MAX_NODE_ITEMS) continue;
      this.node(key, id, 'edit');
      this.removeNode(key, childId);
      const parts = this.spread(key, child, subs);
      node.subs = node.subs.slice(0, at).concat(parts.subs, node.subs.slice(at + 1));
      node.items = node.items.slice(0, at).concat(parts.items, node.items.slice(at + 1));
    }
    return node;
  }

  /** Moves a node's items into as many new nodes as they need, and gives a parent for those. */
  private spread(key: Key, { subs, items, isLeaf }: Node<S>, merged: readonly S[]): Node<S> {
    const growsAtEnd = subs.at(-1) === merged.at(-1);
    const size = growsAtEnd
      ? MAX_NODE_ITEMS
      : Math.ceil(subs.length / Math.ceil(subs.length / MAX_NODE_ITEMS));
    const parent: Node<S> = { subs: [], items: [], isLeaf: false };
    for (let at = 0; at < subs.length; at += size) {
      const part = { subs: subs.slice(at, at + size), items: items.slice(at, at + size), isLeaf };
      parent.subs.push(subs[at]);
      parent.items.push(this.addNode(key, part));
    }
    return parent;
  }

  private removeNode(key: Key, id: number): void {
    this.store.slot(id).delete(key);
    if (id !== ROOT) this.node(key, ROOT, 'edit')?.spare?.splice(-1, 0, id);
  }

  private addNode(key: Key, node: Node<S>): number {
    const root = this.node(key, ROOT, 'edit') as Node<S>;
    root.spare ??= [ROOT + 1];
    const id = root.spare.length > 1 ? root.spare.splice(-2, 1)[0] : root.spare[0]++;
    const slot = this.store.slot(id);
    slot.find(key);
    slot.add(key, [node]);
    return id;
  }

  private read(key: Key, id: number): Node<S> {
    return this.node(key, id, 'find') as Node<S>;
  }

  private node(key: Key, id: number, how: 'find' | 'edit'): Node<S> | undefined {
    const slot = this.store.slot(id);
    const entry = how === 'find' ? slot.find(key) : slot.edit(key);
    return entry < 0 ? undefined : (slot.values[entry] as Node<S>);
  }
}

function holds<S>({ node, at }: Step<S>, sub: S, compare: Compare<S>): boolean {
  return at >= 0 && compare(node.subs[at], sub) === 0;
}
