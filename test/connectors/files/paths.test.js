import { join, relative } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { SOURCE } from '../../../src/core/source.js';
import { csv, jsonl, lines } from '../../../src/entry/files.js';
import { failure, readRecords, scratchFolder } from './driver.js';

const { folder, write } = scratchFolder();
const [b, a] = ['b', 'a', 'c'].map((name) => write(`logs/${name}.log`, name));
const glob = join(folder, 'logs/*.log');

test('a glob is read in name order, and an array in the order given, with no file twice', async () => {
  expect(await readRecords(lines(glob))).toEqual(['a', 'b', 'c']);
  expect(await readRecords(lines(relative('.', glob)))).toEqual(['a', 'b', 'c']);
  expect(await readRecords(lines([b, glob]))).toEqual(['b', 'a', 'c']);
});

test('a file URL may be an object or a string', async () => {
  expect(await readRecords(lines([pathToFileURL(a), pathToFileURL(b).href]))).toEqual(['a', 'b']);
});

test('a file whose name looks like a glob is read as itself', async () => {
  write('report f (1).txt', 'wrong');
  expect(await readRecords(lines(write('report [final] (1).txt', 'right')))).toEqual(['right']);
});

test('each file is a partition, unless they are consecutive', async () => {
  expect(await lines(glob)[SOURCE].partitions()).toHaveLength(3);
  expect(await lines(glob, { consecutive: true })[SOURCE].partitions()).toHaveLength(1);
});

test.each([
  ['absent.log', /there is no file .*absent\.log/],
  ['logs', /is a directory.*logs\/\*/],
  ['logs/*.csv', /no file matches/],
])('%s fails when the job starts, not when the source is made', async (name, message) => {
  const source = lines(join(folder, name));
  await expect(source[SOURCE].partitions()).rejects.toThrow(failure('FILE_NOT_FOUND', message));
});

test.each([
  [() => lines(), /lines: paths must be/],
  [() => lines([]), /paths must be/],
  [() => lines(new URL('data:,a')), /paths must be/],
  [() => lines(a, { maxLineBytes: '1MB' }), /maxLineBytes must be a whole number/],
  [() => jsonl(a, { schema: () => true }), /schema must be a Standard Schema/],
  [() => csv(a, { delimiter: ';' }), /unknown option "delimiter".*separator/],
  [() => csv(a, { separator: '"' }), /separator must be/],
  [() => csv(a, { columns: { at: 'date' } }), /columns\.at must be one of .*'time'/],
  [() => csv(a, { missing: ['NA'] }), /needs columns/],
])('a bad argument is refused at once: %s', (make, message) => {
  expect(make).toThrow(failure('INVALID_OPTION', message));
});
