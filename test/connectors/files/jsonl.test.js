import { existsSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { SOURCE } from '../../../src/core/source.js';
import { jsonl } from '../../../src/entry/files.js';
import { readEntries, readRecords, scratchFolder } from './driver.js';

const { write } = scratchFolder();
const quakes = new URL('../../../../shared/data/earthquakes/quakes.jsonl', import.meta.url);

test.skipIf(!existsSync(quakes))('the earthquakes read as JSON.parse reads them', async () => {
  const expected = readFileSync(quakes, 'utf8').trim().split('\n');
  expect(await readRecords(jsonl(quakes))).toStrictEqual(expected.map((line) => JSON.parse(line)));
});

test('a byte-order mark, blank lines and no final newline change nothing', async () => {
  const path = write('a.jsonl', '\uFEFF{"a":1}\r\n\r\n  \n{"a":2}\r\n\uFEFF{"a":3}\nnull\n{"a":4}');
  expect(await readRecords(jsonl(path))).toEqual([{ a: 1 }, { a: 2 }, { a: 3 }, null, { a: 4 }]);
});

test('a malformed line is rejected with its number and text, and the rest is read', async () => {
  expect(await readEntries(jsonl(write('a.jsonl', '{"a":1}\n\n{"a":2},\r\n{"a":3}\n')))).toEqual([
    { line: 1, record: { a: 1 } },
    { line: 3, text: '{"a":2},', problem: expect.stringMatching(/not valid JSON.*one whole value/) },
    { line: 4, record: { a: 3 } },
  ]);
});

const doubled = z.object({ a: z.number().transform((a) => 2 * a) });
const schemas = [
  ['a schema', doubled],
  ['an async schema', doubled.refine(async () => true)],
];

test.each(schemas)('%s gives its output, and rejects in order', async (_, schema) => {
  const path = write('a.jsonl', '{"a":1}\n{"a":"x"}\n\noops\n{"a":3}\n');
  expect(await readEntries(jsonl(path, { schema }))).toEqual([
    { line: 1, record: { a: 2 } },
    { line: 2, text: '{"a":"x"}', problem: expect.stringMatching(/^field "a": .*number/) },
    { line: 4, text: 'oops', problem: expect.stringContaining('not valid JSON') },
    { line: 5, record: { a: 6 } },
  ]);
});

test('a validator that throws rejects the line', async () => {
  const schema = z.number().transform(() => {
    throw new Error('no luck');
  });
  const entries = await readEntries(jsonl(write('a.jsonl', '1'), { schema }));
  expect(entries).toEqual([{ line: 1, text: '1', problem: 'no luck' }]);
});

test('parse gives no promise unless the schema does', () => {
  const { parse } = jsonl('unused', { schema: doubled })[SOURCE];
  expect(parse({ bytes: Buffer.from('{"a":1}') }, { emit() {} })).toBeUndefined();
});

test.each([['no schema', undefined], ...schemas])(
  'with %s, what the job throws passes through',
  async (_, schema) => {
    const { parse } = jsonl('unused', { schema })[SOURCE];
    const stop = () => {
      throw new Error('stop');
    };
    const run = async (text, out) => parse({ bytes: Buffer.from(text) }, out);
    await expect(run('{"a":1}', { emit: stop, reject() {} })).rejects.toThrow('stop');
    await expect(run('{"a":1}\n{', { emit() {}, reject: stop })).rejects.toThrow('stop');
  },
);
