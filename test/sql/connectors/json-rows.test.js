import fc from 'fast-check';
import { expect, test } from 'vitest';
import { jsonFormat } from '../../../src/sql/connectors/file/json-format.js';
import { JsonRun } from '../../../src/sql/connectors/records/json-run.js';
import { jsonLineWriter } from '../../../src/sql/connectors/records/write-row.js';

const four = (arbitrary) => fc.array(arbitrary, { minLength: 4, maxLength: 4 });
const name = fc.constantFrom('a', 'A', 'b', 'c', '#', '__proto__');
const value = fc.constantFrom(
  ...['0', '-0', '7', '1.5', '2147483648', '9007199254740993', 'null', 'true', '[1]'],
  ...['""', '"7"', '"some longer text"', '"é"', '"\\""', '"\\x"', '"\t"', '"'],
);
const column = fc.record({
  name,
  type: fc.constantFrom('varchar', 'boolean', 'int4', 'int8', 'float8', 'numeric', 'timestamp'),
  notNull: fc.constantFrom(false, false, false, true),
});

function rowsOf(format, text) {
  const rows = [];
  format.parse(Buffer.from(text), { emit: (row) => rows.push(row), reject: () => rows.push('bad') });
  return rows;
}

test('the generated parser makes the rows that are made of JSON.parse', () => {
  const columns = fc.uniqueArray(column, { minLength: 1, maxLength: 3, selector: ({ name }) => name });
  const names = fc.uniqueArray(name, { minLength: 1, maxLength: 4 });
  const wanted = fc.option(fc.subarray([0, 1, 2]), { nil: undefined });
  const property = fc.property(
    columns,
    names,
    wanted,
    fc.array(four(value)),
    (columns, names, wanted, rows) => {
      const reading = { environment: { functions: new Map() }, wanted: wanted && new Set(wanted) };
      const format = () => jsonFormat({ columns, options: {} }, reading);
      // The first line teaches the shape. No shape fits a line that begins with a space.
      const lines = [[0, 0, 0, 0], ...rows].map(
        (row) => `{${names.map((name, i) => `"${name}":${row[i]}`)}}\n`,
      );
      expect(rowsOf(format(), lines.join(''))).toEqual(rowsOf(format(), ` ${lines.join(' ')}`));
    },
  );
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('a run holds the lines that are written one by one', () => {
  const unit = fc.constantFrom('a', ' ', '"', '\\', '\x1f', '\x7f', 'é', '😀', '\ud800', 'long'.repeat(9000));
  const row = fc.tuple(
    fc.option(fc.string({ unit, maxLength: 3 })),
    fc.option(fc.constantFrom(0, 9, 10, -1, 999_999_999, 1e9, 1e15, 2n ** 60n)),
    fc.option(fc.constantFrom(0, -0, 1.5, Number.NaN)),
  );
  const fields = ['varchar', 'int8', 'float8'].map((type) => ({ name: `é "${type}"`, type }));
  const run = new JsonRun(fields);
  const property = fc.property(fc.array(row), (rows) => {
    for (const row of rows) run.add(row);
    expect(run.take() ?? '').toBe(rows.map(jsonLineWriter(fields)).join(''));
  });
  fc.assert(property, { seed: 1 });
});
