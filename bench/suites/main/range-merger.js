import { unpack } from './packed-range.js';

/** Joins the windows of ranges that are added in file order. Only a window that spans a cut is merged. */
export class RangeMerger {
  #consume;
  #unfinished;

  /** `openWindows` are what the range before the first added one left open. */
  constructor(consume, openWindows = []) {
    this.#consume = consume;
    this.#unfinished = new Map(openWindows.map((rows) => [rows[0].start, rows]));
  }

  add({ windows, watermark }) {
    for (const window of windows) {
      const earlier = this.#unfinished.get(window.start);
      const rows = earlier ? merge(earlier, unpack(window)) : unpack(window);
      this.#unfinished.delete(window.start);
      if (window.end <= watermark) this.#consume(rows);
      else this.#unfinished.set(window.start, rows);
    }
  }

  finish() {
    for (const rows of this.#unfinished.values()) this.#consume(rows);
  }
}

function merge(some, others) {
  const [fewer, more] = some.length < others.length ? [some, others] : [others, some];
  const unmatched = new Map();
  for (const row of fewer) unmatched.set(row.key, row);
  for (const row of more) {
    const match = unmatched.get(row.key);
    if (match === undefined) continue;
    row.n += match.n;
    row.total += match.total;
    unmatched.delete(row.key);
  }
  return more.concat([...unmatched.values()]);
}
