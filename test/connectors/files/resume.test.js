import {
  appendFileSync as append,
  cpSync,
  rmSync as remove,
  renameSync as rename,
  writeFileSync as write,
} from 'node:fs';
import { crc32, gzipSync } from 'node:zlib';
import { describe, expect, test, vi } from 'vitest';
import * as chunks from '../../../src/connectors/files/chunks.js';
import { SOURCE } from '../../../src/core/source.js';
import { csv, lines } from '../../../src/entry/files.js';
import { failure, readBlocks, readPartition, readRecords, scratchFolder } from './driver.js';

const { subfolder } = scratchFolder();
const changed = (message) => failure('SOURCE_CHANGED', message);

function folderWith(files) {
  const at = subfolder();
  for (const [name, text] of Object.entries(files))
    write(at(name), name.endsWith('.gz') ? gzipSync(text) : text);
  return at;
}

/** Runs a source as a job with a stateDir would. With `maxBlocks`, it is killed in each partition after those. */
async function run(source, { stored = [] } = {}, { maxBlocks = Infinity } = {}) {
  const partitions = await source[SOURCE].partitions();
  const positions = stored.map(({ position }) => position);
  const claimed = new Map();
  for (const { position, ended } of stored) {
    const partition = await source[SOURCE].findPartition(position, {
      partitions,
      ended,
      positions,
      warn() {},
    });
    if (partition) expect(claimed.has(partition)).toBe(false);
    claimed.set(partition, position);
  }
  const result = { records: [], stored: [], warnings: [] };
  const warn = ({ message }) => result.warnings.push(message);
  for (const partition of partitions) {
    const all = await readPartition(source, partition, {
      blockSize: 1,
      position: claimed.get(partition),
      warn,
    });
    const blocks = all.slice(0, maxBlocks);
    result.records.push(...blocks.flatMap((block) => block.entries.map((entry) => entry.record)));
    const position = blocks.at(-1)?.position ?? claimed.get(partition);
    if (position)
      result.stored.push({ position: JSON.parse(JSON.stringify(position)), ended: all.length <= maxBlocks });
  }
  return result;
}

test('the fields of a position are those of the stored format', async () => {
  const text = Buffer.from(`${'a'.repeat(1500)}\nb\n`);
  const at = folderWith({ 'a.log': text, 'b.gz': text });
  const place = {
    offset: 1503,
    line: 3,
    head: crc32(text.subarray(0, 1024)),
    tail: crc32(text.subarray(-1024)),
  };
  expect((await run(lines(at('a.log')))).stored[0].position).toEqual({ file: at('a.log'), ...place });
  const packed = gzipSync(text);
  const gzip = { size: packed.length, tail: crc32(packed), read: packed.length };
  const { stored } = await run(lines(at('*'), { consecutive: true }));
  expect(stored[0].position).toEqual({ file: at('b.gz'), index: 1, ...place, gzip });
});

describe.each(['a.log', 'a.gz'])('%s', (name) => {
  const pack = name.endsWith('.gz') ? gzipSync : (text) => text;

  test('gives only what was appended since', async () => {
    const at = folderWith({ [name]: 'a\n' });
    const first = await run(lines(at(name)));
    append(at(name), pack('b\n'));
    expect((await run(lines(at(name)), first)).records).toEqual(['b']);
  });

  test('is not read again when it is finished and unchanged', async () => {
    const source = lines(folderWith({ [name]: 'a\nb\n' })(name));
    const first = await run(source);
    const reading = vi.spyOn(chunks, 'readChunks');
    expect(await run(source, first)).toEqual({ ...first, records: [] });
    expect(reading).not.toHaveBeenCalled();
    reading.mockRestore();
  });

  test('is found in a copy of its folder, and under another name', async () => {
    const at = folderWith({ [name]: 'a\nb\n', 'other.log': 'c\n' });
    const first = await run(lines(at('*')), {}, { maxBlocks: 1 });
    const elsewhere = subfolder();
    cpSync(at(), elsewhere(), { recursive: true });
    expect((await run(lines(elsewhere('*')), first)).records).toEqual(['b']);
    rename(at(name), at(`z-${name}`));
    expect((await run(lines(at('*')), first)).records).toEqual(['b']);
  });

  test.each([
    ['a\nb', 'a', /has shrunk/],
    ['a\nb', 'x\nb\nc\n', /was replaced/],
    [`${'a'.repeat(2000)}\nb\n`, `${'a'.repeat(2000)}\nx\n`, /was replaced/],
    [`a\n${'b'.repeat(2000)}\n`, `x\n${'b'.repeat(2000)}\n`, /was replaced/],
    ['a\nb', 'a\nbc\n', /line 2 .*continued.*follow: true/],
  ])('is refused when it has changed, at a start and at a restart: %#', async (before, after, message) => {
    const at = folderWith({ [name]: before });
    const first = await run(lines(at(name)));
    write(at(name), pack(after));
    await expect(run(lines(at(name)), first)).rejects.toThrow(changed(message));
    await expect(readRecords(lines(at(name)), first.stored[0])).rejects.toThrow(
      changed(/a\.(log|gz)" .*dropState/),
    );
  });

  test('may be deleted once it has ended, but not before', async () => {
    const at = folderWith({ [name]: 'a\nb\n', 'other.log': 'c\n' });
    const [whole, part] = [await run(lines(at('*'))), await run(lines(at('*')), {}, { maxBlocks: 1 })];
    remove(at(name));
    expect((await run(lines(at('*')), whole)).records).toEqual([]);
    await expect(run(lines(at('*')), part)).rejects.toThrow(changed(/is gone.*1 line \(2 bytes\)/));
  });
});

test.each([
  ['a', '\nb'],
  ['a', '\r\nb'],
  ['a\r', '\nb'],
  ['', 'b'],
  ['\uFEFF', 'b'],
])('%j that goes on with %j gives no blank line', async (before, after) => {
  const path = folderWith({ 'a.log': before })('a.log');
  const first = await run(lines(path, { keepBlank: true }));
  append(path, after);
  expect((await run(lines(path, { keepBlank: true }), first)).records).toEqual(['b']);
});

test.each(['', '\n', 'a,b', 'a,b\n'])('a CSV that held only %j is read when it has rows', async (before) => {
  const path = folderWith({ 'a.csv': before })('a.csv');
  const first = await run(csv(path));
  write(path, `${before === '\n' ? before : ''}a,b\n1,2\n`);
  expect((await run(csv(path), first)).records).toEqual([{ a: '1', b: '2' }]);
});

test('logs that rotate within a glob are each read once', async () => {
  const at = folderWith({ 'app.log': 'c\n', 'app.log.1': 'b\n', 'app.log.2.gz': 'a\n' });
  let state = await run(lines(at('app.log*')));
  for (const [older, old, line] of ['bcd', 'cde', 'def']) {
    write(at('app.log.2.gz'), gzipSync(`${older}\n${older === 'b' ? '' : `${older}+\n`}`));
    write(at('app.log.1'), `${old}\n${old}+\n`);
    write(at('app.log'), `${line}\n`);
    state = await run(lines(at('app.log*')), state);
    expect(state.records).toEqual([line, `${old}+`]);
  }
});

describe('files with equal content', () => {
  test('keep their own positions', async () => {
    const at = folderWith({ a: 'x\n', b: 'x\n', c: 'x\n' });
    const first = await run(lines(at('*')));
    rename(at('a'), at('d'));
    rename(at('b'), at('e'));
    remove(at('c'));
    expect((await run(lines(at('*')), first)).records).toEqual([]);
  });

  test('are both read if one is new', async () => {
    const at = folderWith({ b: 'x\n' });
    const first = await run(lines(at('*')));
    write(at('a'), 'x\n');
    expect((await run(lines(at('*')), first)).records).toEqual(['x']);
  });

  test('are not mistaken for each other when the shorter is deleted', async () => {
    const at = folderWith({ a: 'x\n', b: 'x\ny\n' });
    const first = await run(lines(at('*')));
    remove(at('a'));
    expect((await run(lines(at('*')), first)).records).toEqual([]);
  });
});

describe('consecutive files', () => {
  async function afterFirstRun() {
    const at = folderWith({ 2: 'a\n', 3: 'b\n' });
    const source = lines(at('*'), { consecutive: true });
    const first = await run(source);
    write(at('4'), 'c\n');
    return { at, first, again: () => run(source, first) };
  }

  test.each([[[]], [['2']], [['2', '3']]])('go on with new ones when %j are deleted', async (names) => {
    const { at, again } = await afterFirstRun();
    for (const name of names) remove(at(name));
    expect(await again()).toMatchObject({ records: ['c'], warnings: [] });
  });

  test('warn of a new one that comes too early', async () => {
    const { at, again } = await afterFirstRun();
    write(at('1'), 'early\n');
    expect(await again()).toMatchObject({
      records: ['c'],
      warnings: [expect.stringMatching(/new file comes before "3"/)],
    });
  });

  test('are refused when the last one read is gone and earlier ones are not', async () => {
    const { at, again } = await afterFirstRun();
    remove(at('3'));
    await expect(again()).rejects.toThrow(changed(/3" is gone.*2" is new/));
  });

  test('can not become partitions of their own', async () => {
    const { at, first } = await afterFirstRun();
    await expect(run(lines(at('*')), first)).rejects.toThrow(changed(/with the option consecutive/));
  });
});

test('when many files are renamed or deleted, each is opened only a few times', async () => {
  const names = Array.from({ length: 300 }, (_, n) => `${n}.csv`);
  const at = folderWith(Object.fromEntries(names.map((name) => [name, `id,name\n1,${name}\n`])));
  const positions = (await readBlocks(csv(at('*')))).map(({ position }) => position);
  for (const [n, name] of names.entries()) n % 2 ? remove(at(name)) : rename(at(name), at(`old-${name}`));

  const definition = csv(at('*'))[SOURCE];
  const partitions = await definition.partitions();
  const spies = [vi.spyOn(chunks, 'openFile'), vi.spyOn(chunks, 'readChunks')];
  const found = new Set();
  for (const position of positions)
    found.add(await definition.findPartition(position, { partitions, positions, ended: true, warn() {} }));
  expect(found).toEqual(new Set([...partitions, undefined]));
  for (const spy of spies) expect(spy).toHaveBeenCalledTimes(150);
  vi.restoreAllMocks();
});
