import { MAX_DELAY_MS, WINDOW_MS } from './rules.js';

const NONE = [];

/**
 * The peers' windowing, which none of their libraries has for event time. A closed window is an array
 * of rows `{ key, start, end, n, total }`. The input has no late events, so nothing checks for them.
 */
export class OpenWindows {
  /** By the window's number, which unlike its start is a small integer, and so is faster to look up. */
  #windows = new Map();
  #earliestEnd = Infinity;
  #latestTime = -Infinity;

  get watermark() {
    return this.#latestTime - MAX_DELAY_MS;
  }

  add({ time, key, amount }) {
    if (time > this.#latestTime) this.#latestTime = time;
    const number = Math.floor(time / WINDOW_MS);
    const rows = this.#windows.get(number) ?? this.#open(number);
    const row = rows.get(key);
    if (row === undefined) {
      const start = number * WINDOW_MS;
      rows.set(key, { key, start, end: start + WINDOW_MS, n: 1, total: amount });
    } else {
      row.n++;
      row.total += amount;
    }
  }

  /** Removes and gives the windows that the watermark has passed. Cheap if there are none. */
  closeDue() {
    return this.watermark < this.#earliestEnd ? NONE : this.#closeUpTo(this.watermark);
  }

  /** Removes and gives every window. */
  closeAll() {
    return this.#closeUpTo(Infinity);
  }

  #open(number) {
    const rows = new Map();
    this.#windows.set(number, rows);
    this.#earliestEnd = Math.min(this.#earliestEnd, (number + 1) * WINDOW_MS);
    return rows;
  }

  #closeUpTo(time) {
    const closed = [];
    this.#earliestEnd = Infinity;
    for (const [number, rows] of this.#windows) {
      const end = (number + 1) * WINDOW_MS;
      if (end <= time) {
        closed.push([...rows.values()]);
        this.#windows.delete(number);
      } else {
        this.#earliestEnd = Math.min(this.#earliestEnd, end);
      }
    }
    return closed;
  }
}
