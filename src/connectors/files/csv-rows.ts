import type { ParseOutput } from '../../core/source.js';
import { cellReader } from './csv-cells.js';
import { refuseLateQuote } from './csv-columns.js';
import type { CsvHeader } from './csv-header.js';
import type { CsvOptions } from './csv-options.js';
import type { Split } from './csv-splitter.js';
import { RecordScanner } from './scanner.js';
import { decode, rejectUndecodable } from './text.js';

const isEmpty = (cell: string) => cell.trim() === '';

/**
 * Parses a block of CSV records.
 *
 * @example
 * parseRows(Buffer.from('JFK,39\n'), out, header, split, {}); // out.emit({ origin: 'JFK', temp: '39' }, 0)
 */
export function parseRows(
  bytes: Buffer,
  out: ParseOutput<object>,
  header: CsvHeader,
  split: Split,
  options: CsvOptions,
): void {
  const toRow = rowBuilder(header, options);
  const scanner = new RecordScanner(bytes, header.separator);
  for (let start = 0, index = 0; scanner.scan(start); start = scanner.end, index += scanner.lines) {
    const text = decode(bytes, start, scanner.textEnd);
    if (text === undefined) {
      rejectUndecodable(bytes.subarray(start, scanner.textEnd), out, index);
      continue;
    }
    let row: object;
    try {
      const cells = split(text, header.separator);
      if (cells.every(isEmpty)) continue;
      row = toRow(cells);
    } catch (error) {
      out.reject(text, error, index);
      continue;
    }
    out.emit(row, index);
  }
}

/** Gives a function that turns the cells of a record into a row, or throws the reason why it can't. */
function rowBuilder(header: CsvHeader, options: CsvOptions): (cells: readonly string[]) => object {
  const { columns, trim } = header;
  const readers = columns.map((column) => cellReader(column, header, options));
  // A copy of this has every field as its own, so assigning to "__proto__" sets a field like any other.
  const blank = Object.fromEntries(columns.filter(({ name }) => name !== '').map(({ name }) => [name, null]));

  return (cells) => {
    checkCells(cells, header);
    const row: Record<string, unknown> = { ...blank };
    for (let at = 0; at < cells.length; at++) {
      const cell = cells[at];
      const column = columns.at(at);
      if (trim) refuseLateQuote(cell);
      if (column?.name || column?.type) row[column.name] = readers[at](cell);
      else if (isEmpty(cell)) continue;
      // R and pandas write the row's label in a first column that has no name.
      else if (at === 0 && column) row[''] = readers[at](cell);
      else throw column ? unnamed(at, header) : wrongWidth(cells, header);
    }
    return row;
  };
}

function checkCells(cells: readonly string[], header: CsvHeader): void {
  if (cells.length < header.columns.length) throw wrongWidth(cells, header);
  const names = header.row?.cells ?? [];
  if (names.length > 1 && names.every((name, at) => name === cells[at])) {
    throw new Error('this row repeats the header; give the files separately, and not joined into one');
  }
}

function wrongWidth(cells: readonly string[], header: CsvHeader): Error {
  const count = `${cells.length} ${cells.length === 1 ? 'cell' : 'cells'}`;
  const cause = `the row has ${count} separated by ${JSON.stringify(header.separator)}`;
  return new Error(
    `${cause}, but ${whereNamed(header)} has ${header.columns.length}${titleHint(header, cells)}`,
  );
}

function unnamed(at: number, header: CsvHeader): Error {
  return new Error(`column ${at + 1} holds a value, but ${whereNamed(header)} gives it no name`);
}

function whereNamed({ row }: CsvHeader): string {
  return row ? `the header on line ${row.line}` : 'the option header';
}

function titleHint({ row, columns }: CsvHeader, cells: readonly string[]): string {
  if (!row || cells.length < columns.length) return '';
  return '; quote cells that hold the separator, or set skipLines if that line is a title';
}
