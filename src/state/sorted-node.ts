/** One node of a sorted list's tree. */

export type Compare<S> = (a: S, b: S) => number;

export interface Node<S> {
  /** In an inner node, each is at or below all sub-keys under that child. The first plays no part. */
  subs: S[];
  /** Values, or the numbers of children. */
  items: unknown[];
  isLeaf: boolean;
  /** In a root that has been split: the numbers that are free, and last the first that was never used. */
  spare?: number[];
}

/** Gives the new value for the sub-key at `index` of a batch. */
export type Change<V> = (index: number, old: V | undefined) => V | undefined;

export interface Batch<V, S> {
  readonly subs: readonly S[];
  readonly change: Change<V>;
}

/** These two do what `splice` would, without making an array of what was taken out. */
export function insertAt<T>(array: T[], at: number, item: T): void {
  for (let i = array.length; i > at; i--) array[i] = array[i - 1];
  array[at] = item;
}

export function removeAt(array: unknown[], at: number): void {
  for (let i = at + 1; i < array.length; i++) array[i - 1] = array[i];
  array.pop();
}

/** The last item that is at or below `sub`. If there is none: -1 in a leaf, and the first child in an inner node. */
export function placeIn<S>({ subs, isLeaf }: Node<S>, sub: S, compare: Compare<S>): number {
  let low = isLeaf ? 0 : 1;
  for (let high = subs.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if (compare(subs[middle], sub) <= 0) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/** The first place from `start` on whose sub-key is at or above `sub`, or else `end`. */
export function firstFrom<S>(
  subs: readonly S[],
  sub: S,
  start: number,
  end: number,
  compare: Compare<S>,
): number {
  let low = start;
  for (let high = end; low < high; ) {
    const middle = (low + high) >>> 1;
    if (compare(subs[middle], sub) < 0) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Applies a part of a batch to a leaf. */
export function mergeLeaf<V, S>(
  leaf: Node<S>,
  batch: Batch<V, S>,
  start: number,
  end: number,
  compare: Compare<S>,
): Node<S> {
  const { subs, items } = leaf;
  leaf.subs = [];
  leaf.items = [];
  let next = 0;
  const keepUpTo = (place: number): void => {
    for (; next < place; next++) {
      leaf.subs.push(subs[next]);
      leaf.items.push(items[next]);
    }
  };
  for (let index = start; index < end; index++) {
    const sub = batch.subs[index];
    if (subs[next] !== sub) keepUpTo(firstFrom(subs, sub, next, subs.length, compare));
    const isThere = next < subs.length && (subs[next] === sub || compare(subs[next], sub) === 0);
    const value = batch.change(index, isThere ? (items[next++] as V) : undefined);
    if (value === undefined) continue;
    leaf.subs.push(sub);
    leaf.items.push(value);
  }
  keepUpTo(subs.length);
  return leaf;
}
