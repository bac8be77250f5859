import { MinHeap } from '../../../core/min-heap.js';

/** What is to be done in each round. */
export class Agenda<T> {
  private readonly items = new Map<number, T>();
  private readonly rounds = new MinHeap<number>((a, b) => a < b);

  constructor(private readonly create: () => T) {}

  at(round: number): T {
    let item = this.items.get(round);
    if (item === undefined) {
      item = this.create();
      this.items.set(round, item);
      this.rounds.push(round);
    }
    return item;
  }

  /** Removes the earliest. */
  take(): readonly [round: number, item: T] | undefined {
    const round = this.rounds.pop();
    if (round === undefined) return undefined;
    const item = this.items.get(round) as T;
    this.items.delete(round);
    return [round, item];
  }
}
