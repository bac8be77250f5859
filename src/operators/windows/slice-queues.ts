/**
 * The total of a window that slides, without merging all its slices for each row.
 *
 * A key's slices are split in two. Each slice in the front has a `tail`: the total from it to the end of
 * the front. The back has one running total. So the total of all is one merge, whichever slices have left.
 *
 *   slices   a    b    c  |  d    e    f
 *   totals   abc  bc   c  |  def
 *
 * When the front is used up, a new one is made from the older slices.
 */
import type { Key } from '../../core/keys.js';
import { SortedLists } from '../../state/sorted-lists.js';
import type { Tuple } from '../aggregates.js';
import type { OperatorContext } from '../operator.js';
import type { States } from './states.js';

/** What the owner keeps in its own state for each key. The methods below change it in place. */
export interface Queue {
  length: number;
  /** The place of the last slice in the front, or `null` if the totals must be made again. */
  frontEnd: number | null;
  back: Tuple | null;
}

interface Slice {
  states: Tuple;
  tail: Tuple | null;
}

export function emptyQueue(): Queue {
  return { length: 0, frontEnd: null, back: null };
}

/** For each key, slices in the order in which they leave. */
export class SliceQueues {
  private readonly slices: SortedLists<Slice>;

  constructor(
    private readonly states: States,
    context: OperatorContext,
  ) {
    this.slices = new SortedLists(context.store(1, 'slices'));
  }

  /** Adds `added`, which it keeps, to the slice at `place`. */
  push(key: Key, queue: Queue, place: number, added: Tuple): void {
    const { slices, states } = this;
    const { frontEnd } = queue;
    // The totals don't count until all merges, which may throw, are done.
    queue.frontEnd = null;
    const joinsBack = frontEnd !== null && place > frontEnd;
    if (joinsBack) queue.back = states.merge(queue.back, added);
    const slice = slices.edit(key, place);
    if (slice) slice.states = states.merge(states.draft(slice.states), added);
    else {
      slices.set(key, place, { states: added, tail: null });
      queue.length++;
    }
    if (joinsBack) queue.frontEnd = frontEnd;
  }

  /** Removes the slices up to and including `place`. */
  dropThrough(key: Key, queue: Queue, place: number): void {
    while (queue.length > 0) {
      const [first] = this.slices.first(key) as readonly [number, Slice];
      if (first > place) return;
      this.slices.delete(key, first);
      queue.length--;
      if (first === queue.frontEnd) queue.frontEnd = null;
    }
  }

  /** The states of all slices, for reading. */
  total(key: Key, queue: Queue): Tuple | null {
    if (queue.length === 0) return null;
    if (queue.frontEnd === null) this.makeFront(key, queue);
    const [, slice] = this.slices.first(key) as readonly [number, Slice];
    const tail = slice.tail ?? slice.states;
    return queue.back ? this.states.merge(this.states.merge(null, tail), queue.back) : tail;
  }

  private makeFront(key: Key, queue: Queue): void {
    const { slices, states } = this;
    const frontLength = states.frontLength(queue.length);
    const front: number[] = [];
    queue.back = null;
    for (const [place, slice] of slices.ascending(key)) {
      if (front.length < frontLength) front.push(place as number);
      else queue.back = states.merge(queue.back, slice.states);
    }
    let tail: Tuple | null = null;
    for (const place of front.toReversed()) {
      const slice = slices.edit(key, place) as Slice;
      slice.tail = tail && states.merge(states.merge(null, slice.states), tail);
      tail = slice.tail ?? slice.states;
    }
    queue.frontEnd = front[front.length - 1];
  }
}
