import { aBoolean, checkOptions, type Rules, rule } from '../../../core/options.js';
import type { Sink } from '../../../core/sink.js';
import { isSeparator } from '../csv-options.js';
import { withSplitter } from '../csv-splitter.js';
import { CsvText } from './csv-text.js';
import { type FileSinkOptions, fileSink, fileSinkRules } from './file-sink.js';

/** The names of the fields of `T`, or any name if none is known. */
type FieldOf<T> = T extends unknown ? ([keyof T] extends [never] ? string : keyof T & string) : never;

/** The options of `toCsv()`. */
export interface ToCsvOptions<T = object> extends FileSinkOptions {
  /** The fields to write, in this order. By default they are those of the first record. */
  readonly columns?: readonly FieldOf<T>[];
  /** The character between cells. By default it is a comma. */
  readonly separator?: string;
  /** Puts `'` before text that a spreadsheet would run as a formula. It is on by default. */
  readonly escapeFormulas?: boolean;
}

const rules: Rules = {
  columns: rule(
    'an array of one or more different names',
    (value) =>
      Array.isArray(value) &&
      value.length > 0 &&
      new Set(value).size === value.length &&
      [...value].every((name) => typeof name === 'string'),
  ),
  separator: rule('a tab, or one printable ASCII character that is not a double quote', isSeparator),
  escapeFormulas: aBoolean,
  ...fileSinkRules,
};

/**
 * Writes a header, and then each record as one row, exactly once.
 *
 * @example
 * orders.to(toCsv('out/orders.csv', { columns: ['id', 'amount'] }));
 */
export function toCsv<T extends object = object>(
  path: string | URL,
  options: ToCsvOptions<NoInfer<T>> = {},
): Sink<T> {
  checkOptions('toCsv', options, rules);
  const text = new CsvText(options.separator ?? ',', options.escapeFormulas ?? true);
  const columns: readonly string[] | undefined = options.columns?.slice();
  const loadLayout = async () => {
    const { csvLayout } = await import('./writing/csv-layout.js');
    return withSplitter((split) => csvLayout(text, split));
  };
  return fileSink(path, options, {
    name: 'toCsv',
    encode: columns ? (record) => text.row(record, columns) : (record) => text.headerAndRow(record),
    header: columns ? text.header(columns) : loadLayout,
    quotesLineBreaks: true,
  });
}
