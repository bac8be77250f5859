import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, test } from 'vitest';
import { SOURCE } from '../../../src/core/source.js';
import { csv, jsonl, lines } from '../../../src/entry/files.js';
import { readEntries, readRecords, scratchFolder } from './driver.js';

const { write } = scratchFolder();

test.each(['a\n é\n', 'a\n é', '\uFEFFa\r\n é\r\n', 'a\r é\r', '\na\n \n\n é\n\n'])(
  '%j gives the same lines as a clean file',
  async (text) => {
    expect(await readRecords(lines(write('a.txt', text)))).toEqual(['a', ' é']);
  },
);

test('keepBlank gives the blank lines too', async () => {
  const source = lines(write('a.txt', '\na\r\n \r\n\r\nb\n'), { keepBlank: true });
  expect(await readRecords(source)).toEqual(['', 'a', ' ', '', 'b']);
});

test('a line that is not UTF-8 is rejected, but a real replacement character is text', async () => {
  const path = write('a.txt', Buffer.concat([Buffer.from('café\n', 'latin1'), Buffer.from('\uFFFD')]));
  expect(await readEntries(lines(path))).toEqual([
    { line: 1, text: 'caf\uFFFD', problem: expect.stringContaining('not UTF-8') },
    { line: 2, record: '\uFFFD' },
  ]);
});

test.each([
  ['lines', lines, (record) => record],
  ['jsonl', jsonl, (record) => record.key],
  ['csv', (path) => csv(path, { header: ['key'], separator: ';' }), (record) => record.key],
])('a string kept from %s does not keep its block alive', async (_, make, pick) => {
  setFlagsFromString('--expose-gc');
  const collect = runInNewContext('gc');
  const line = (n) => `{"key":"${String(n).padStart(60, '0')}"}\n`;
  const path = write('kept.txt', Array.from({ length: 200_000 }, (_, n) => line(n)).join(''));
  const definition = make(path)[SOURCE];
  const kept = [];

  collect();
  const before = process.memoryUsage().heapUsed;
  for await (const { data } of definition.read((await definition.partitions())[0], { blockSize: 2000 })) {
    await definition.parse(data, { emit: (record, index) => index === 5 && kept.push(pick(record)) });
  }
  collect();
  expect(process.memoryUsage().heapUsed - before).toBeLessThan(5e6);
  expect(kept).toHaveLength(100);
});
