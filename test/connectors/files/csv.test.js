import { existsSync, readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { csv } from '../../../src/entry/files.js';
import { failure, readEntries, readRecords, scratchFolder } from './driver.js';

const { write } = scratchFolder();
const shared = (path) => new URL(`../../../../shared/data/${path}`, import.meta.url);
const read = (text, options) => readRecords(csv(write('a.csv', text), options));

test.skipIf(!existsSync(shared('csv-spectrum')))('all of csv-spectrum reads correctly', async () => {
  const names = readdirSync(shared('csv-spectrum/csvs'));
  expect(names).toHaveLength(11);
  for (const name of names) {
    const expected = JSON.parse(readFileSync(shared(`csv-spectrum/json/${name.replace('.csv', '.json')}`)));
    for (const blockSize of [1, 2, 1000]) {
      expect(await readRecords(csv(shared(`csv-spectrum/csvs/${name}`)), { blockSize }), name).toEqual(
        expected,
      );
    }
  }
});

test.skipIf(!existsSync(shared('weather')))('the weather file reads with its missing values', async () => {
  const columns = { temp: 'number', wind_gust: 'number', pressure: 'number', time_hour: 'time' };
  const rows = await readRecords(csv(shared('weather/weather.csv'), { columns, missing: ['NA'] }));
  expect(rows).toHaveLength(26_115);
  expect(rows[0]).toMatchObject({
    origin: 'EWR',
    year: '2013',
    temp: 39.02,
    time_hour: Date.UTC(2013, 0, 1, 6),
  });
  const nulls = Object.keys(columns).map((name) => rows.filter((row) => row[name] === null).length);
  expect(nulls).toEqual([1, 20_778, 2729, 0]);
});

test('any table comes back as it was written, with the right line numbers, for every block size', async () => {
  const cell = fc.string({
    unit: fc.constantFrom('x', 'é', '"', ',', ';', '\t', ' ', '\n', '\r\n'),
    maxLength: 5,
  });
  const table = fc.array(fc.tuple(cell, cell).filter((row) => row.join('').trim() !== ''));
  const layout = [
    fc.constantFrom(',', ';', '\t'),
    fc.constantFrom('\n', '\r\n'),
    fc.integer({ min: 1, max: 5 }),
  ];
  const property = fc.asyncProperty(table, ...layout, async (rows, separator, lineBreak, blockSize) => {
    // Quoting only where it is needed leaves stray quotes inside cells, as in: 5" nail.
    const quote = (text) =>
      /^"|\n/.test(text) || text.includes(separator) ? `"${text.replaceAll('"', '""')}"` : text;
    const records = [['a', 'b'], ...rows].map((row) => row.map(quote).join(separator));
    const lineOf = (at) => records.slice(0, at).join('\n').split('\n').length + 1;
    const entries = await readEntries(csv(write('a.csv', records.join(lineBreak))), { blockSize });
    expect(entries).toEqual(rows.map(([a, b], at) => ({ line: lineOf(at + 1), record: { a, b } })));
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

describe('a file as people save it', () => {
  const columns = { item: 'string', unit_price: 'number' };

  test.each([
    ['a mark, CRLF and quotes', '\uFEFF"item","unit_price"\r\n"nail","1.5"\r\nbolt,2'],
    ['CR', 'item,unit_price\rnail,1.5\rbolt,2\r'],
    ['blank rows', '\n,\nitem,unit_price\n\nnail,1.5\n,\n \nbolt,2\n,,\n'],
    ['semicolons and decimal commas', 'item;unit_price\nnail;1,5\nbolt;2\n'],
    ['tabs', 'item\tunit_price\nnail\t1.5\nbolt\t2\n'],
    ['a sep= line', 'sep=:\nitem:unit_price\nnail:1.5\nbolt:2\n'],
    ['other names', 'ITEM,Unit Price\nnail,1.5\nbolt,2\n'],
    ['padding', 'item , unit_price\nnail , 1.5\nbolt , 2\n'],
    ['a title', 'Prices,\n\nMarch\nitem,unit_price\nnail,1.5\nbolt,2\n'],
    ['empty columns', ',item,unit_price,,\n,nail,1.5,,\n,bolt,2,,\n'],
  ])('reads the same with %s', async (_, text) => {
    expect(await read(text, { columns })).toEqual([
      { item: 'nail', unit_price: 1.5 },
      { item: 'bolt', unit_price: 2 },
    ]);
  });

  test.each([
    ['a title', 'Prices\n\na,b\n1,2\n', /a\.csv:1: .*skipLines: 2/, { skipLines: 2 }],
    ['a padded title', 'Prices;\na;b\n1;2\n', /skipLines: 1/, { skipLines: 1 }],
    ['two separators', 'a;b,c\n1;2,3\n', /could be ',' or ';'.*separator/, { separator: ';' }],
    [
      'a repeated name',
      '\na,a\n1,2\n',
      /a\.csv:2: .*"a" more than once/,
      { header: ['a', 'b'], skipLines: 2 },
    ],
  ])('with %s is refused, and the option in the message fixes it', async (_, text, message, fix) => {
    await expect(read(text)).rejects.toThrow(failure('BAD_SOURCE', message));
    expect(await read(text, fix)).toMatchObject([{ a: '1' }]);
  });

  test('is refused if it lacks a declared column, even where a cell holds that name', async () => {
    const refusal = failure(
      'BAD_SOURCE',
      /a\.csv:1: the header has no column "temp", only "sensor", "value"/,
    );
    await expect(read('sensor;value\ntemp;3\n', { columns: { temp: 'string' } })).rejects.toThrow(refusal);
  });

  test('is refused if it is UTF-16', async () => {
    const refusal = failure('BAD_SOURCE', /not UTF-8/);
    await expect(read(Buffer.from('\uFEFFa,b\n1,2\n', 'utf16le'))).rejects.toThrow(refusal);
  });

  test('is split by the separator that fits its rows', async () => {
    expect(await read('a;b, c\n1;2\n')).toEqual([{ a: '1', 'b, c': '2' }]);
  });

  test.each(['', '\n\n', 'item,unit_price\n'])('has no records if it is %j', async (text) => {
    expect(await read(text, { columns })).toEqual([]);
  });
});

test.each([
  ['1', /1 cell separated by ",", but the header on line 1 has 2/],
  ['1,2,3', /3 cells/],
  ['"Weird" Al,2', /text follows a closing quote/],
  ['x,"12,5O"', /^column "b" must be a number, got "12,5O"$/],
  ['x,', /missing: \[''\]/],
  ['x,NA', /missing: \['NA'\]/],
  ['a,b', /repeats the header/],
])('the row %s is rejected, and the next is read', async (text, problem) => {
  const source = csv(write('a.csv', `a,b\n${text}\n"ok",1\n`), { columns: { b: 'number' } });
  expect(await readEntries(source)).toEqual([
    { line: 2, text, problem: expect.stringMatching(problem) },
    { line: 3, record: { a: 'ok', b: 1 } },
  ]);
});

test('a quote that is never closed is rejected at the line that opens it', async () => {
  await expect(read('a,b\n1,2\n3,"4\n5,6\n')).rejects.toThrow('3: a quote is opened and never closed');
});

test('missing applies to declared columns only', async () => {
  const options = { columns: { n: 'number', s: 'string' }, missing: ['NA'] };
  expect(await read('country,n,s\nNA,NA,NA\nDE,,\n', options)).toEqual([
    { country: 'NA', n: null, s: null },
    { country: 'DE', n: null, s: '' },
  ]);
});

test('columns named like the fields of every object are data', async () => {
  const [row] = await read('__proto__,constructor,n\nx,y,1\n', { columns: { n: 'number' } });
  expect(JSON.stringify(row)).toBe('{"__proto__":"x","constructor":"y","n":1}');
  const [nulled] = await read('__proto__\nNA\n', { columns: { ['__proto__']: 'number' }, missing: ['NA'] });
  expect(Object.getPrototypeOf(nulled)).toBe(Object.prototype);
});

test('consecutive files each have their own header', async () => {
  const paths = [write('1.csv', 'a,b\n1,2\n'), write('2.csv', 'b;a\n4;3\n')];
  expect(await readRecords(csv(paths, { consecutive: true }))).toEqual([
    { a: '1', b: '2' },
    { a: '3', b: '4' },
  ]);
});

describe('a cell', () => {
  const readCell = async (type, text, { separator = ',', ...options } = {}) =>
    (await read(`v\n"${text}"\n`, { columns: { v: type }, separator, ...options }))[0].v;
  const morning = Date.UTC(2024, 1, 3, 9, 30);

  test.each([
    ['number', ' -1e3 ', -1000],
    ['number', '1.234', 1.234],
    ['number', '1,234.5', 1234.5],
    ['number', '\u22121 234', -1234],
    ['number', '1.234,5', 1234.5, { separator: ';' }],
    ['number', '1.234', 1234, { decimal: ',' }],
    ['number', '1,234', 1234, { decimal: '.' }],
    ['time', '2024-02-03 10:30+01:00', morning],
    ['time', '2024/2/3 9:30', morning],
    ['time', '03.02.2024 09:30:00 UTC', morning],
    ['time', 'Feb 3, 2024 9:30 AM', morning],
    ['time', '3-Feb-2024 12:00 am', Date.UTC(2024, 1, 3)],
    ['time', '2/3/2024 9:30', morning, { dateOrder: 'mdy' }],
    ['time', '3/2/2024 9:30', morning, { dateOrder: 'dmy' }],
    ['time', morning, morning],
    ['time', morning / 1000, morning, { timeUnit: 's' }],
    ['boolean', 'TRUE', true],
    ['boolean', 'no', false],
  ])('of type %s reads %j as %j', async (type, text, value, options) => {
    expect(await readCell(type, text, options)).toBe(value);
  });

  test.each([
    ['number', '1,234', /decimal/],
    ['number', '12,5', /decimal: ','/],
    ['number', '1.234', /decimal/, { separator: ';' }],
    ['number', '1.5', /does not fit/, { decimal: ',' }],
    ['number', '0x10', /must be a number/],
    ['number', '1e999', /must be a number/],
    ['number', '12345678901234567891', /'string'/],
    ['time', '01/02/2024', /dateOrder/],
    ['time', '1.2.24', /four digits/],
    ['time', '30 Feb 2024', /must be a time/],
    ['time', '2024-02-03 09:30 EST', /must be a time/],
    ['time', '20240203', /timeUnit/],
    ['boolean', 'maybe', /true or false/],
  ])('of type %s refuses %j', async (type, text, message, options) => {
    await expect(readCell(type, text, options)).rejects.toThrow(message);
  });
});
