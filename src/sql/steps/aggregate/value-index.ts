import type { Row, Value } from '../../values/types.js';

/**
 * A `RowIndex` for a few thousand groups that one text column tells apart, within each of a few windows. A source
 * gives the same string again for a value that repeats, and a `Map` has no need to hash or compare that.
 */
export class ValueIndex {
  private size = 0;
  private readonly windows = new Map<Value, Map<Value, number>>();
  private recentTime: Value | undefined;
  private recent = new Map<Value, number>();

  /** `timePosition` is -1 if there are no windows. Times must be equal only if they are identical. */
  constructor(
    private readonly position: number,
    private readonly timePosition: number,
  ) {}

  numberOf(row: Row): number {
    const time = this.timePosition < 0 ? null : row[this.timePosition];
    if (time !== this.recentTime) this.turnTo(time);
    const value = row[this.position];
    const number = this.recent.get(value);
    if (number !== undefined) return number;
    this.recent.set(value, this.size);
    return this.size++;
  }

  clear(): void {
    this.size = 0;
    this.windows.clear();
    this.recentTime = undefined;
  }

  private turnTo(time: Value): void {
    this.recentTime = time;
    this.recent = this.windows.get(time) ?? new Map();
    this.windows.set(time, this.recent);
  }
}
