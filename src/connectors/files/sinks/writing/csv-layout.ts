import { MillraceError, show } from '../../../../core/errors.js';
import type { Split } from '../../csv-splitter.js';
import type { CsvText } from '../csv-text.js';
import type { Layout } from '../format.js';

/**
 * Fits records that each bring their own header under the header of the file.
 *
 * @example
 * csvLayout(text, split).lineOf('c,a\n3,1\n', 'a,b,c\n'); // '1,,3\n'
 */
export function csvLayout(text: CsvText, split: Split): Layout {
  const cellsOf = (line: string) => split(line.slice(0, -1), text.separator);
  return {
    headerOf,
    accepts: (header) => {
      try {
        return text.line(cellsOf(header)) === header;
      } catch {
        // Its quotes are malformed under this separator.
        return false;
      }
    },
    lineOf(encoded, header) {
      if (encoded.startsWith(header)) return encoded.slice(header.length);
      const own = headerOf(encoded);
      const cells = cellsOf(encoded.slice(own.length));
      const fields = new Map(cellsOf(own).map((name, at) => [name, cells[at]]));
      const columns = cellsOf(header);
      const row = columns.map((name) => fields.get(name) ?? '');
      for (const name of columns) fields.delete(name);
      for (const [name, cell] of fields) if (cell !== '') throw noColumn(name, cell, columns);
      return text.line(row);
    },
  };
}

function headerOf(encoded: string): string {
  let isQuoted = false;
  let at = 0;
  for (; at < encoded.length && (isQuoted || encoded[at] !== '\n'); at++) {
    if (encoded[at] === '"') isQuoted = !isQuoted;
  }
  return encoded.slice(0, at + 1);
}

function noColumn(name: string, cell: string, columns: readonly string[]): MillraceError {
  return new MillraceError(
    'BAD_RECORD',
    `toCsv: field ${JSON.stringify(name)} holds ${show(cell)} but has no column, because the first record ` +
      `had only ${show(columns)}; list the fields to write in the option columns`,
  );
}
