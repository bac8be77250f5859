import { emptyArray, unfilled } from '../../core/arrays.js';
import { PIECE_ROWS, pick, rowIn } from '../steps/delta.js';
import type { Delta } from '../steps/step.js';
import type { Row, Value } from '../values/types.js';

interface Page {
  /** The values of its rows, side by side. They never change. */
  readonly cells: Value[];
  /** The weight of each row. One that has left is a hole, with 0. */
  readonly counts: number[];
}

export interface Columns {
  readonly columns: readonly (readonly Value[] | undefined)[];
  readonly weights: readonly number[];
}

/**
 * A list of rows and their counts. It keeps no array for each row, because that would take three times
 * the memory, and keep the garbage collector busier than any statement.
 */
export class RowPages {
  /** Holes count too. */
  length = 0;
  private readonly pages: Page[] = [];
  private readonly positions: readonly number[];

  constructor(private readonly width: number) {
    this.positions = Array.from({ length: width }, (_, position) => position);
  }

  /** Adds the row whose values begin at `start`. */
  push(values: readonly Value[], count: number, start = 0): void {
    const { width, pages } = this;
    // The first page grows, because most lists are short.
    if (this.length++ % PIECE_ROWS === 0)
      pages.push({ cells: pages.length > 0 ? unfilled(PIECE_ROWS * width) : emptyArray(), counts: [] });
    const { cells, counts } = pages[pages.length - 1];
    const at = counts.length * width;
    for (let i = 0; i < width; i++) cells[at + i] = values[start + i];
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
  snapshot(picks = this.positions): Iterable<Delta> {
    const pages = this.pages.map(({ cells, counts }) => ({ cells, counts: counts.slice() }));
    return readPages(pages, this.width, picks);
  }

  /** The same as columns, which is how rows cross threads. Those that are not at `picks` are left out. */
  *columns(picks: ReadonlySet<number>): Generator<Columns> {
    for (const page of this.pages) {
      const weights = weightsOf(page);
      const columnAt = (_: unknown, position: number): Value[] | undefined =>
        picks.has(position) ? readColumn(page, this.width, position, weights.length) : undefined;
      if (weights.length > 0) yield { columns: Array.from({ length: this.width }, columnAt), weights };
    }
  }

  withoutHoles(): RowPages {
    const closed = new RowPages(this.width);
    for (const { cells, counts } of this.pages) {
      for (let i = 0; i < counts.length; i++)
        if (counts[i] !== 0) closed.push(cells, counts[i], i * this.width);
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
  const rows = unfilled<Row>(counts.length);
  let length = 0;
  for (let i = 0; i < counts.length; i++) {
    if (counts[i] !== 0) rows[length++] = pick(cells, i * width, picks);
  }
  rows.length = length;
  return { rows, weights: length === counts.length ? counts : weightsOf({ cells, counts }) };
}

function readColumn({ cells, counts }: Page, width: number, position: number, length: number): Value[] {
  const column = unfilled<Value>(length);
  for (let i = 0, next = 0; i < counts.length; i++)
    if (counts[i] !== 0) column[next++] = cells[i * width + position];
  return column;
}

function weightsOf({ counts }: Page): number[] {
  return counts.includes(0) ? counts.filter((count) => count !== 0) : counts.slice();
}
