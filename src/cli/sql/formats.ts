/** Rows as lines, for the formats in which no row depends on another. */
import { csvWriter, jsonLineWriter } from '../../sql/connectors/records/write-row.js';
import type { Field, Row } from '../../sql/values/types.js';
import { harmless } from '../terminal.js';

export type Format = 'table' | 'jsonl' | 'csv';

export interface LineFormat {
  readonly header: string;
  line(this: void, row: Row): string;
}

export function lineFormat(format: 'jsonl' | 'csv', columns: readonly Field[]): LineFormat {
  if (format === 'jsonl') {
    const line = jsonLineWriter(withDistinctNames(columns));
    // To a reader of JSON, an escape is the character itself.
    return { header: '', line: (row) => harmless(line(row), '\n') };
  }
  const csv = csvWriter(columns);
  if (!process.stdout.isTTY) return csv;
  return { header: harmless(csv.header, '\n'), line: (row) => harmless(csv.line(row), '\n') };
}

/** Of two fields with one name, a reader of JSON would keep only the last. */
export function withDistinctNames(columns: readonly Field[]): Field[] {
  const given = new Set(columns.map(({ name }) => name));
  const used = new Set<string>();
  return columns.map(({ name: first, type }) => {
    let name = first;
    for (let n = 2; used.has(name) || (name !== first && given.has(name)); n++) name = `${first}_${n}`;
    used.add(name);
    return { name, type };
  });
}
