import { emptyArray } from '../../../core/arrays.js';
import { PIECE_ROWS, rowIn } from '../../steps/delta.js';
import type { Delta } from '../../steps/step.js';
import type { Row, Value } from '../../values/types.js';

interface Page {
  /** The values of its rows, side by side. They never change. */
  readonly cells: Value[];
  /** How many copies of each row there are. A row that has left is a hole, with 0. */
  readonly counts: number[];
}

/**
 * A list of rows and their counts. It keeps no array for each row, because that would take three times
 * the memory, and keep the garbage collector busier than any statement.
 */
export class RowPages {
  /** Holes count too. */
  length = 0;
  private readonly pages: Page[] = [];

  constructor(readonly width: number) {}

  /** Adds the row whose values begin at `start`. */
  push(values: readonly Value[], count: number, start = 0): void {
    if (this.length++ % PIECE_ROWS === 0) this.pages.push({ cells: emptyArray(), counts: [] });
    const { cells, counts } = this.pages[this.pages.length - 1];
    for (let i = 0; i < this.width; i++) cells.push(values[start + i]);
    counts.push(count);
  }

  valueAt(place: number, position: number): Value {
    return this.pageOf(place).cells[(place % PIECE_ROWS) * this.width + position];
  }

  rowAt(place: number): Row {
    return rowIn(this.pageOf(place).cells, (place % PIECE_ROWS) * this.width, this.width);
  }

  countAt(place: number): number {
    return this.pageOf(place).counts[place % PIECE_ROWS];
  }

  /** Gives the new count. */
  addTo(place: number, copies: number): number {
    const { counts } = this.pageOf(place);
    counts[place % PIECE_ROWS] += copies;
    return counts[place % PIECE_ROWS];
  }

  /** The rows as they are now, with the columns at `picks`, however late they are read. */
  snapshot(picks: readonly number[]): Iterable<Delta> {
    const pages = this.pages.map(({ cells, counts }) => ({ cells, counts: counts.slice() }));
    return readPages(pages, this.width, picks);
  }

  withoutHoles(): RowPages {
    const closed = new RowPages(this.width);
    for (const { cells, counts } of this.pages) {
      for (let i = 0; i < counts.length; i++)
        if (counts[i] > 0) closed.push(cells, counts[i], i * this.width);
    }
    return closed;
  }

  private pageOf(place: number): Page {
    return this.pages[(place / PIECE_ROWS) | 0];
  }
}

function* readPages(pages: readonly Page[], width: number, picks: readonly number[]): Generator<Delta> {
  for (const page of pages) {
    const delta = readPage(page, width, picks);
    if (delta.rows.length > 0) yield delta;
  }
}

function readPage({ cells, counts }: Page, width: number, picks: readonly number[]): Delta {
  const rows = new Array<Row>(counts.length);
  let length = 0;
  for (let i = 0; i < counts.length; i++) {
    if (counts[i] === 0) continue;
    const row = new Array<Value>(picks.length);
    for (let k = 0; k < picks.length; k++) row[k] = cells[i * width + picks[k]];
    rows[length++] = row;
  }
  rows.length = length;
  return { rows, weights: length === counts.length ? counts : counts.filter((count) => count > 0) };
}
