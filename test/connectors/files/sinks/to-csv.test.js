import fc from 'fast-check';
import { expect, test } from 'vitest';
import { csv, toCsv } from '../../../../src/entry/files.js';
import { failure, readRecords, scratchFolder } from '../driver.js';
import { outputFolder, run } from './driver.js';

const { folder } = scratchFolder();

async function write(records, options) {
  const { at, files } = outputFolder(folder);
  await run(toCsv(at('a.csv'), options), [records]);
  return { path: at('a.csv'), text: files()['a.csv'] };
}
const textOf = async (records, options) => (await write(records, options)).text;

test('a field that starts like a formula stays text in a spreadsheet, and negative numbers stay numbers', async () => {
  const values = ['=1+1', '+1', '-2+3', '@SUM(A1)', '\t=1', '\r=1', 'a=1', -5, -1.5e-7, -5n];
  expect(await textOf(values.map((value) => ({ '=x': value })))).toBe(
    `'=x\n'=1+1\n'+1\n'-2+3\n'@SUM(A1)\n"'\t=1"\n"'\r=1"\na=1\n-5\n-1.5e-7\n-5\n`,
  );
  expect(await textOf([{ '=x': '-5' }], { escapeFormulas: false })).toBe('=x\n-5\n');
});

test('cells are quoted where a reader could misread them', async () => {
  const record = { a: 'x,y', b: 'say "hi"', c: 'two\nlines', d: 'x;y', e: ' x', f: 'x y' };
  expect(await textOf([record])).toBe('a,b,c,d,e,f\n"x,y","say ""hi""","two\nlines","x;y"," x",x y\n');
  expect(await textOf([{ a: 1.5, b: 2 }], { separator: '.' })).toBe('a.b\n"1.5".2\n');
  expect(await textOf([{ a: null }])).toBe('a\n""\n');
});

test('values that are not text have one spelling each', async () => {
  const record = {
    a: null,
    b: undefined,
    c: true,
    d: new Date(0),
    e: 2n ** 64n,
    f: { n: [1n] },
    g: Buffer.from('hi'),
  };
  expect(await textOf([record])).toBe(
    'a,b,c,d,e,f,g\n,,true,1970-01-01T00:00:00.000Z,18446744073709551616,"{""n"":[""1""]}",aGk=\n',
  );
});

test('later records may have their fields in another order, or fewer, or more that are empty', async () => {
  const records = [{ a: 1, 'b\n': 2 }, { 'b\n': '"', a: '=' }, { a: 3 }, { 'b\n': 4, c: undefined }];
  expect(await textOf(records)).toBe(`a,"b\n"\n1,2\n'=,""""\n3,\n,4\n`);
});

test('a later record with a value that has no column fails, and names the field and the cure', async () => {
  await expect(write([{ a: 1 }, { a: 2, b: 3 }])).rejects.toThrow(
    failure('BAD_RECORD', /field "b" holds '3' but has no column.*option columns/),
  );
});

test('columns picks and orders the fields', async () => {
  const records = [{ a: 1, b: 2, c: Number.NaN }, { ['__proto__']: 3 }];
  const columns = ['b', 'a', '__proto__', 'toString'];
  expect(await textOf(records, { columns })).toBe('b,a,__proto__,toString\n2,1,,\n,,3,\n');
});

test.for([
  [5, /a row must be an object with fields, got 5/],
  [[1], /a row must be an object/],
  [new Map(), /a row must be an object/],
  [{}, /no fields/],
  [{ a: Number.NaN }, /field "a" is NaN/],
  [{ a: { b: Infinity } }, /field "a.b" is Infinity/],
  [{ a: '\ud800' }, /field "a" holds half of a surrogate pair/],
  [{ '=a': 1, "'=a": 2 }, /field "=a" has the same header/],
])('%o is a bad record', async ([record, message]) => {
  await expect(write([record])).rejects.toThrow(failure('BAD_RECORD', message));
});

test('csv() reads what toCsv() writes', async () => {
  const text = fc.string({ unit: fc.constantFrom(...'a1 ,;|\t"\n\r=-\'é😀\uFEFF') });
  const row = fc.record(
    {
      'a;b': text,
      n: fc.double({ noNaN: true, noDefaultInfinity: true }).map((n) => n + 0),
      ok: fc.boolean(),
      z: text,
    },
    { noNullPrototype: true },
  );
  const property = fc.asyncProperty(
    fc.array(row),
    fc.constantFrom(',', ';', '\t', '|'),
    async (rows, separator) => {
      const { path } = await write(rows, { separator, escapeFormulas: false });
      const columns = { n: 'number', ok: 'boolean' };
      expect(await readRecords(csv(path, { columns, decimal: '.' }))).toEqual(rows);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 100 });
});
