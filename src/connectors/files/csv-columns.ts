import type { Columns, ColumnType } from './csv-options.js';

const MAX_NAMES_SHOWN = 20;

/** One column of a file. */
export interface Column {
  /** The field that it fills: the declared name, or else the header's. It is empty if the header's is. */
  readonly name: string;
  /** The declared type, if it has one. */
  readonly type?: ColumnType;
}

/** A name without what differs between two exports of one table: `Wind Speed` is `wind_speed`. */
function loosely(name: string): string {
  return name
    .normalize()
    .toLowerCase()
    .replace(/[\s_-]+/g, '');
}

/**
 * Whether a row holds every declared name.
 *
 * @example
 * hasAll(['Origin', ' Temp '], ['temp']); // true
 */
export function hasAll(cells: readonly string[], declared: readonly string[]): boolean {
  const present = new Set(cells.map(loosely));
  return declared.every((name) => present.has(loosely(name)));
}

/**
 * Matches the cells of a header with the declared columns. Throws if one is absent or a name is repeated.
 *
 * @example
 * nameColumns(['Origin', ' Temp '], { temp: 'number' }); // [{ name: 'Origin' }, { name: 'temp', type: 'number' }]
 */
export function nameColumns(cells: readonly string[], declared: Columns): Column[] {
  for (const cell of cells) refuseLateQuote(cell);
  const names = cells.map((cell) => cell.trim());
  // Spreadsheets pad every row to the widest, so empty names at the end are no columns.
  while (names.at(-1) === '') names.pop();
  const seen = new Set<string>();
  for (const name of names) {
    if (name !== '' && seen.has(name)) throw repeated([name]);
    seen.add(name);
  }

  const columns: Column[] = names.map((name) => ({ name }));
  for (const [name, type] of Object.entries(declared)) {
    const isFree = (other: string) => !Object.hasOwn(declared, other) && !columns[names.indexOf(other)].type;
    const matches = seen.has(name)
      ? [name]
      : names.filter((other) => loosely(other) === loosely(name) && isFree(other));
    if (matches.length > 1) throw repeated(matches);
    if (matches.length === 0) {
      throw new Error(
        `the header has no column "${name}", only ${list(names)}. If that line is not the header, ` +
          'or is split wrongly, see the options skipLines, header and separator',
      );
    }
    columns[names.indexOf(matches[0])] = { name, type };
  }
  return columns;
}

/** In `a, "b"` the quotes are text, because they don't start the cell. Whoever wrote it hardly meant that. */
export function refuseLateQuote(cell: string): void {
  if (/^\s+"/.test(cell))
    throw new Error('a quoted cell must start right after the separator, with no space');
}

function repeated(names: readonly string[]): Error {
  return new Error(
    `the header has the column ${list(names)} more than once; ` +
      'name the columns with the option header, and pass this line with skipLines',
  );
}

function list(names: readonly string[]): string {
  const shown = names.slice(0, MAX_NAMES_SHOWN).map((name) => JSON.stringify(name.slice(0, 100)));
  return shown.join(', ') + (names.length > shown.length ? ', …' : '');
}
