import { MillraceError, messageOf, show } from '../../core/errors.js';
import { type Column, hasAll, nameColumns } from './csv-columns.js';
import { type CsvOptions, isSeparator } from './csv-options.js';
import type { Split } from './csv-splitter.js';
import type { Cutter, Span } from './cutter.js';
import { RecordScanner } from './scanner.js';
import { decode, NOT_UTF8 } from './text.js';

const SEPARATORS = [',', ';', '\t', '|'];
/** How many lines are looked at to find the header and the separator. */
const SAMPLE_LINES = 50;

/** What a block needs to know about its file. */
export interface CsvHeader {
  readonly separator: string;
  readonly columns: readonly Column[];
  /** The header's own cells and line, unless the names came from the `header` option. */
  readonly row?: { readonly cells: readonly string[]; readonly line: number };
  readonly trim: boolean;
}

/** A record of the sample that is not blank. */
interface Row {
  readonly cells: readonly string[];
  /** Why there are no cells. */
  readonly problem?: string;
  readonly line: number;
  /** The bytes and lines of the sample that this row and those before it take up. */
  readonly passed: readonly [byteCount: number, lines: number];
}

/** The sample as it reads with one separator. */
interface Reading {
  readonly separator: string;
  /** The header, and then the rows below it. */
  readonly rows: readonly Row[];
}

/**
 * Finds the header and the separator of a CSV file, and leaves the cutter on the first row of data.
 * Where a file can be read in two ways, it throws and names the option that decides.
 *
 * @example
 * await readHeader(cutter, split, {}); // { separator: ';', columns: [{ name: 'id' }], … }
 */
export async function readHeader(cutter: Cutter, split: Split, options: CsvOptions): Promise<CsvHeader> {
  const announced = await passPreamble(cutter, options.skipLines ?? 0);
  const known = options.separator ?? announced;
  const declared = options.columns ?? {};

  let readings: Reading[];
  let sample: Span;
  do {
    sample = await cutter.peek(SAMPLE_LINES);
    readings = (known ? [known] : SEPARATORS).map((separator) => ({
      separator,
      rows: sampleRows(sample.bytes, separator, split, cutter.line),
    }));
  } while (
    cutter.isGrowing &&
    sample.lines < SAMPLE_LINES &&
    !showsData(readings, options) &&
    (await cutter.grow())
  );
  // A file with nothing in it has no header to be wrong.
  const empty = readings.find(({ rows }) => rows.length === 0);
  if (empty) return { separator: empty.separator, columns: [], trim: false };

  const titled = options.header ? [] : readings.flatMap((each) => belowTitle(each, Object.keys(declared)));
  const candidates = titled.length > 0 ? titled : readings;
  let line = candidates[0].rows[0].line;
  try {
    const { separator, rows } = chooseReading(candidates);
    const [first] = rows;
    line = first.line;
    if (options.header) {
      return { separator, columns: nameColumns(options.header, declared), trim: options.trim ?? false };
    }
    if (first.problem) throw new Error(first.problem);
    const isSettled = options.separator !== undefined || options.skipLines !== undefined;
    if (!isSettled && titled.length === 0) refuseTitle(first, readings);
    const columns = nameColumns(first.cells, declared);
    const isPadded = first.cells.some((cell) => cell !== cell.trim());
    cutter.advance(...first.passed);
    return { separator, columns, row: { cells: first.cells, line }, trim: options.trim ?? isPadded };
  } catch (cause) {
    throw new MillraceError('BAD_SOURCE', `${cutter.file.name}:${line}: ${messageOf(cause)}`);
  }
}

/** Passes skipped lines, blank lines and Excel's `sep=;` line. Gives the separator that the last names. */
async function passPreamble(cutter: Cutter, skipLines: number): Promise<string | undefined> {
  let separator: string | undefined;
  for (;;) {
    const { bytes, lines } = await cutter.peek(1);
    const text = bytes.toString();
    const announced = /^"?sep=(.)"?[,;\s]*$/i.exec(text)?.[1];
    if (isSeparator(announced)) separator = announced;
    else if (lines === 0 || (cutter.line > skipLines && !/^[,;|\s]*$/.test(text))) return separator;
    cutter.advance(bytes.length, lines);
  }
}

function sampleRows(bytes: Buffer, separator: string, split: Split, firstLine: number): Row[] {
  const rows: Row[] = [];
  const scanner = new RecordScanner(bytes, separator);
  for (let start = 0, lines = 0; scanner.scan(start); start = scanner.end) {
    const place = { line: firstLine + lines, passed: [scanner.end, lines + scanner.lines] as const };
    lines += scanner.lines;
    try {
      const text = decode(bytes, start, scanner.textEnd);
      if (text === undefined || text.includes('\0')) throw new Error(NOT_UTF8);
      const row = { cells: split(text, separator), ...place };
      if (filled(row) > 0) rows.push(row);
    } catch (error) {
      rows.push({ cells: [], problem: messageOf(error), ...place });
    }
  }
  return rows;
}

function filled({ cells }: Row): number {
  return cells.filter((cell) => cell.trim() !== '').length;
}

/**
 * The reading from the row that has all the declared columns, if there is one. Rows above it count
 * as a title only if they are narrower, or else a row of data could be taken for the header.
 */
function belowTitle({ separator, rows }: Reading, declared: readonly string[]): Reading[] {
  if (declared.length === 0) return [];
  const at = rows.findIndex(({ cells }) => hasAll(cells, declared));
  if (at === -1 || rows.slice(0, at).some((above) => filled(above) >= filled(rows[at]))) return [];
  return [{ separator, rows: rows.slice(at) }];
}

/** Whether the start of a growing file has reached a row of data. Before that, more may change the header. */
function showsData(readings: readonly Reading[], { header, columns = {} }: CsvOptions): boolean {
  // A lone row with a problem may be one whose quote is yet to be closed.
  if (header) return readings.every(({ rows }) => rows.length > 1 || rows[0]?.cells.length > 0);
  if (readings.some(({ rows }) => rows.length < 2)) return false;
  const declared = Object.keys(columns);
  if (declared.length === 0) return true;
  const titled = readings.flatMap((each) => belowTitle(each, declared));
  if (titled.length > 0) return titled.some(({ rows }) => rows.length > 1);
  // Rows of one cell may be a title, but two wider ones are a header that lacks a column, and its data.
  return readings.some(({ rows }) => rows.filter((row) => filled(row) > 1).length > 1);
}

/** Prefers a separator that splits the header, and then one that splits every row alike. */
function chooseReading(readings: readonly Reading[]): Reading {
  const splitting = readings.filter(({ rows }) => rows[0].cells.length > 1);
  if (splitting.length <= 1) return splitting[0] ?? readings[0];

  const even = splitting.filter(({ rows }) => {
    const alike = rows.slice(1).filter(({ cells }) => cells.length === rows[0].cells.length);
    return 2 * alike.length > rows.length - 1;
  });
  if (even.length === 1) return even[0];
  const choices = (even.length > 0 ? even : splitting).map(({ separator }) => show(separator));
  throw new Error(`the separator could be ${choices.join(' or ')}; say which with the option separator`);
}

/** One cell above rows of several is a title, or else the header of a column that holds commas. */
function refuseTitle(first: Row, readings: readonly Reading[]): void {
  for (const { rows } of readings) {
    const wide = rows.find((row) => filled(row) > 1);
    if (!wide || filled(first) > 1 || 2 * rows.filter((row) => filled(row) > 1).length < rows.length)
      continue;
    throw new Error(
      `this line has one cell, but line ${wide.line} has ${filled(wide)}. If the header is on line ${wide.line}, ` +
        `set skipLines: ${wide.line - 1}; if the file has one column, set separator to a character that it does not use`,
    );
  }
}
