import type { ParseResult, Parser } from 'papaparse';

/** The cells of one record. Throws if its quotes are malformed. */
export type Split = (record: string, separator: string) => string[];

let loaded: Split | undefined;

/**
 * Calls `use` with Papa Parse. Only the first call on a thread waits, because the parser is loaded then.
 *
 * @example
 * await withSplitter((split) => split('a,"b,c"', ',')); // ['a', 'b,c']
 */
export function withSplitter<R>(use: (split: Split) => R): R | Promise<Awaited<R>> {
  return loaded ? use(loaded) : (load().then(use) as Promise<Awaited<R>>);
}

async function load(): Promise<Split> {
  const { default: Papa } = await import('papaparse');
  const parsers = new Map<string, Parser>();
  // Papa gets one record at a time: after a malformed quote, it would take later records into the cell.
  loaded = (record, separator) => {
    if (!record.includes('"')) return record.split(separator);
    const parser = parsers.get(separator) ?? new Papa.Parser({ delimiter: separator, newline: '\n' });
    parsers.set(separator, parser);
    // With a line break after it, the last cell may have spaces after its quote, like any other.
    const { data, errors }: ParseResult<string[]> = parser.parse(`${record}\n`, 0, false);
    if (errors.length === 0) return data[0];
    throw new Error(
      errors[0].code === 'MissingQuotes'
        ? 'a quote is opened and never closed'
        : 'text follows a closing quote; inside quotes, write a quote as ""',
    );
  };
  return loaded;
}
