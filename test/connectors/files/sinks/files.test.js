import {
  appendFileSync,
  cpSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { pathToFileURL } from 'node:url';
import { crc32 } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { SINK } from '../../../../src/core/sink.js';
import { toCsv, toJsonl } from '../../../../src/entry/files.js';
import { failure, scratchFolder } from '../driver.js';
import { openOnly, outputFolder, run, start } from './driver.js';

const { folder: scratch } = scratchFolder();
const output = () => outputFolder(scratch);
const HOUR = 3_600_000;

describe('a new job', () => {
  test('shows records only once they are committed', async () => {
    const { at, files, visible } = output();
    const opened = await start(toJsonl(at('a.jsonl')));
    await opened.write([1, 2]);
    const handle = await opened.prepare();
    expect(visible()).toEqual({});
    await opened.commit(handle);
    await opened.write([3]);
    await opened.prepare();
    await opened.abort();
    await opened.epoch([4]);
    await opened.write(['x'.repeat(300_000)]);
    await opened.close();
    expect(files()).toEqual({ 'a.jsonl': '1\n2\n4\n' });
  });

  test('creates missing folders, and takes a file URL', async () => {
    const { at } = output();
    await run(toJsonl(pathToFileURL(at('x/y z/a.jsonl'))), [[1]]);
    expect(readFileSync(at('x/y z/a.jsonl'), 'utf8')).toBe('1\n');
  });

  test('with no records gives an empty file, or the header', async () => {
    const { at, files } = output();
    await run(toJsonl(at('a.jsonl')), [[]]);
    await run(toCsv(at('b.csv')), [[]]);
    await run(toCsv(at('c.csv'), { columns: ['x', 'y'], roll: { bytes: 1 } }), [[], []]);
    await run(toJsonl(at('d.jsonl'), { roll: { every: '1h' } }), [[]]);
    expect(files()).toEqual({ 'a.jsonl': '', 'b.csv': '', 'c-00000000.csv': 'x,y\n', 'd.jsonl': '' });
  });

  test.for([
    ['a.jsonl', undefined],
    ['a-00000007.jsonl', { bytes: 10 }],
    ['a-2024-01-31T09-00-00Z.jsonl', { every: '1h' }],
  ])('refuses the existing file %s', async ([name, roll]) => {
    const { at, files } = output();
    writeFileSync(at(name), 'mine');
    await expect(openOnly(toJsonl(at('a.jsonl'), { roll }))).rejects.toThrow(
      failure('FILE_EXISTS', new RegExp(`${name}" exists.*overwrite: true`)),
    );
    expect(files()).toEqual({ [name]: 'mine' });
  });

  test('refuses a file that appears before its first commit, and can then be told to overwrite it', async () => {
    const { at, files } = output();
    const early = await start(toJsonl(at('a.jsonl')));
    writeFileSync(at('a.jsonl'), 'mine');
    await expect(early.epoch([1])).rejects.toThrow(failure('FILE_EXISTS', /overwrite: true/));
    await early.fail();
    expect(files()).toEqual({ 'a.jsonl': 'mine' });

    rmSync(at('a.jsonl'));
    const late = await start(toJsonl(at('a.jsonl')));
    await late.write([1]);
    const handle = await late.prepare();
    writeFileSync(at('a.jsonl'), '1\n');
    await expect(late.commit(handle)).rejects.toThrow(failure('FILE_EXISTS', /overwrite: true/));
    await late.fail();
    await expect(openOnly(toJsonl(at('a.jsonl')), { handle })).rejects.toThrow(failure('FILE_EXISTS', /a/));
    await run(toJsonl(at('a.jsonl'), { overwrite: true }), [[2]], { handle });
    expect(files()).toEqual({ 'a.jsonl': '1\n2\n' });
  });

  test('with overwrite replaces its whole series at the first commit, and nothing else', async () => {
    const { at, files, visible } = output();
    const others = { 'a.jsonl': 'x', 'a-5.jsonl': 'x', 'a-00000001.csv': 'x', 'b-00000001.jsonl': 'x' };
    const before = { ...others, 'a-00000000.jsonl': 'old', 'a-00000009.jsonl': 'old' };
    for (const [name, text] of Object.entries(before)) writeFileSync(at(name), text);
    const opened = await start(toJsonl(at('a.jsonl'), { overwrite: true, roll: { bytes: 2 } }));
    await opened.write([1]);
    const handle = await opened.prepare();
    expect(visible()).toEqual(before);
    await opened.commit(handle);
    expect(files()).toEqual({ ...others, 'a-00000000.jsonl': '1\n' });

    writeFileSync(at('a-00000001.jsonl'), 'mine');
    await expect(opened.epoch([2])).rejects.toThrow(failure('FILE_EXISTS', /00000001.*move it away/));
    await opened.fail();
  });

  test('never replaces a directory or a link', async () => {
    const { at } = output();
    mkdirSync(at('folder'));
    writeFileSync(at('file'), '');
    symlinkSync(at('file'), at('link'));
    const opening = (name) => openOnly(toJsonl(at(name), { overwrite: true }));
    await expect(opening('folder')).rejects.toThrow(failure('FILE_EXISTS', /is a directory/));
    await expect(opening('link')).rejects.toThrow(failure('FILE_EXISTS', /is a link/));
    await expect(opening('file/a.jsonl')).rejects.toThrow(failure('STORAGE_FAILED', /can't open.*a\.jsonl/));
  });

  test('refuses a second sink on its path, however spelled, until it closes', async () => {
    const { at, folder } = output();
    symlinkSync(folder, at('alias'));
    const opened = await start(toJsonl(at('a.txt')));
    await expect(openOnly(toCsv(at('alias/a.txt'), { overwrite: true }))).rejects.toThrow(
      failure('OUTPUT_IN_USE', /another sink is writing.*a\.txt/),
    );
    await opened.close();
    await run(toCsv(at('a.txt')), [[]]);
  });

  test.for([
    [/is missing/, (path) => rmSync(path)],
    [/is longer/, (path) => appendFileSync(path, 'x')],
    [/was replaced/, (path) => [writeFileSync(`${path}~`, '8\n9\n'), renameSync(`${path}~`, path)]],
  ])('notices while it runs that its file %s', async ([message, change]) => {
    const { at } = output();
    const opened = await start(toJsonl(at('a.jsonl')));
    await opened.epoch([1]);
    await opened.epoch([2]);
    change(at('a.jsonl'));
    await expect(opened.epoch([3])).rejects.toThrow(failure('FILE_CHANGED', message));
    await opened.fail();
  });
});

describe('a restart', () => {
  test('goes on, even with overwrite', async () => {
    const { at, files } = output();
    const sink = toJsonl(at('a.jsonl'), { overwrite: true });
    await run(sink, [[3]], { handle: await run(sink, [[1], [2]]) });
    expect(files()).toEqual({ 'a.jsonl': '1\n2\n3\n' });
  });

  const histories = {
    'one epoch': [[1, 2, 3]],
    'two epochs': [[1, 2], [3]],
    'a large epoch': [[1, 2], Array(9000).fill(3)],
  };
  const overwriteAt = (position) => (path) => {
    const bytes = readFileSync(path);
    bytes[position < 0 ? bytes.length + position : position] = 0x39;
    writeFileSync(path, bytes);
  };
  describe.for(Object.keys(histories))('after %s', (history) => {
    test.for([
      ['missing', (path) => rmSync(path)],
      ['shorter', (path) => truncateSync(path, 2)],
      ['longer', (path) => appendFileSync(path, '4\n')],
      ['different', overwriteAt(0)],
      ['different', overwriteAt(-2)],
    ])('refuses a file that is %s, and changes nothing', async ([cause, change]) => {
      const { at, files } = output();
      const sink = toJsonl(at('a.jsonl'), { overwrite: true });
      const handle = await run(sink, histories[history]);
      change(at('a.jsonl'));
      const before = files();
      await expect(openOnly(sink, { handle })).rejects.toThrow(
        failure('FILE_CHANGED', new RegExp(`a.jsonl" is ${cause}`)),
      );
      expect(files()).toEqual(before);
    });
  });

  test.for([
    [/changed path.*was writing "a.csv"/, (at) => toCsv(at('b.csv'))],
    [/is missing.*path has changed/, (at) => toCsv(at('elsewhere/a.csv'))],
    [/roll option/, (at) => toCsv(at('a.csv'), { roll: { bytes: 5 } })],
    [/roll option/, (at) => toCsv(at('a.csv'), { roll: { every: '1h' } })],
    [/columns or separator/, (at) => toCsv(at('a.csv'), { columns: ['y', 'x'] })],
    [/columns or separator/, (at) => toCsv(at('a.csv'), { separator: ';' })],
    [/its format/, (at) => toJsonl(at('a.csv'))],
  ])('refuses changed options: %s', async ([message, sinkOf]) => {
    const { at, files } = output();
    const handle = await run(toCsv(at('a.csv')), [[{ x: 1, y: 2 }]]);
    await expect(openOnly(sinkOf(at), { handle })).rejects.toThrow(failure('FILE_CHANGED', message));
    expect(files()).toEqual({ 'a.csv': 'x,y\n1,2\n' });
  });

  test('goes on in a copy of the folder, even in the middle of a commit', async () => {
    const [here, there] = [output(), output()];
    const opened = await start(toJsonl(here.at('a.jsonl')));
    await opened.epoch([1]);
    await opened.write(Array(9000).fill(2));
    const handle = await opened.prepare();
    await opened.fail();
    cpSync(here.folder, there.folder, { recursive: true });
    await run(toJsonl(there.at('a.jsonl')), [[3]], { handle });
    expect(there.files()).toEqual({ 'a.jsonl': `1\n${'2\n'.repeat(9000)}3\n` });
  });

  test('does not bring back finished files that were taken away', async () => {
    const { at, files } = output();
    const sink = toJsonl(at('a.jsonl'), { roll: { bytes: 4 } });
    const handle = await run(sink, [[1], [2, 3, 4, 5]]);
    rmSync(at('a-00000000.jsonl'));
    rmSync(at('a-00000001.jsonl'));
    await run(sink, [[6]], { handle });
    expect(files()).toEqual({ 'a-00000002.jsonl': '5\n6\n' });
  });

  test('reads the handle in its stored form, and refuses any other', async () => {
    const { at, files } = output();
    const sink = toCsv(at('a.csv'));
    const fingerprint = crc32('x\n1\n2\n'.repeat(2));
    const handle = {
      version: 1,
      header: 'x\n',
      files: [{ name: 'a.csv', sizeBytes: 6, fingerprint, appendAt: 4, text: '2\n' }],
    };
    expect(await run(sink, [[{ x: 1 }], [{ x: 2 }]])).toStrictEqual(handle);
    truncateSync(at('a.csv'), 5);
    await run(sink, [], { handle });
    expect(files()).toEqual({ 'a.csv': 'x\n1\n2\n' });
    await expect(openOnly(sink, { handle: { version: 2 } })).rejects.toThrow(
      failure('STATE_TOO_NEW', /a.csv/),
    );
    await expect(openOnly(sink, { handle: null })).rejects.toThrow(failure('STATE_MISMATCH', /a.csv/));
  });
});

describe('with at-least-once', () => {
  const delivery = 'at-least-once';

  test.for(['an older handle', 'no handle'])(
    'a restart with %s keeps whole rows and cuts a torn one',
    async (what) => {
      const { at, files } = output();
      const opened = await start(toCsv(at('a.csv')), { delivery });
      const older = await opened.epoch([]);
      await opened.epoch([{ x: 1, y: 2 }]);
      await opened.fail();
      appendFileSync(at('a.csv'), '3,"torn\n');
      await run(toCsv(at('a.csv')), [[{ y: 2, x: 1 }]], {
        delivery,
        handle: what === 'no handle' ? undefined : older,
      });
      expect(files()).toEqual({ 'a.csv': 'x,y\n1,2\n1,2\n' });
    },
  );

  test('a restart cuts off what follows a hole from a power loss', async () => {
    const { at, files } = output();
    const handle = await run(toJsonl(at('a.jsonl')), [[1]], { delivery });
    appendFileSync(at('a.jsonl'), '2\n\0\0\0\n5\n');
    await run(toJsonl(at('a.jsonl')), [[2]], { delivery, handle });
    expect(files()).toEqual({ 'a.jsonl': '1\n2\n2\n' });
  });

  test('the file of a job that ended, or one put in the place of a dead job’s, is still refused', async () => {
    const { at } = output();
    await run(toJsonl(at('a.jsonl')), [[1]], { delivery });
    const dead = await start(toJsonl(at('b.jsonl')), { delivery });
    await dead.epoch([1]);
    await dead.fail();
    writeFileSync(at('b.jsonl'), 'mine');
    for (const name of ['a.jsonl', 'b.jsonl']) {
      await expect(openOnly(toJsonl(at(name)), { delivery })).rejects.toThrow(failure('FILE_EXISTS', name));
    }
  });
});

describe('rolling', () => {
  test('by size cuts before the record that does not fit, and repeats the header', async () => {
    const { at, files } = output();
    const records = ['a', 'é', 'b', 'far too long', 'c'].map((x) => ({ x }));
    await run(toCsv(at('a.b.csv'), { roll: { bytes: 7 } }), [records]);
    expect(files()).toEqual({
      'a.b-00000000.csv': 'x\na\né\n',
      'a.b-00000001.csv': 'x\nb\n',
      'a.b-00000002.csv': 'x\nfar too long\n',
      'a.b-00000003.csv': 'x\nc\n',
    });
  });

  test('by time names the period, and puts a record of an earlier one into the current file', async () => {
    const { at, files } = output();
    const records = [-1, 0, HOUR - 1, 3 * HOUR, 5].map((time) => ({ at: time }));
    await run(toCsv(at('a.csv'), { columns: ['at'], roll: { every: '1h' } }), [[], records]);
    expect(files()).toEqual({
      'a-1969-12-31T23-00-00Z.csv': 'at\n-1\n',
      'a-1970-01-01T00-00-00Z.csv': 'at\n0\n3599999\n',
      'a-1970-01-01T03-00-00Z.csv': 'at\n10800000\n5\n',
    });
  });

  test('by both counts the files of each period', async () => {
    const { at, files } = output();
    await run(toJsonl(at('a'), { roll: { every: '1h', bytes: 1 } }), [[{ at: 0 }, { at: 1 }, { at: HOUR }]]);
    expect(Object.keys(files())).toEqual([
      'a-1970-01-01T00-00-00Z-00000000',
      'a-1970-01-01T00-00-00Z-00000001',
      'a-1970-01-01T01-00-00Z-00000000',
    ]);
  });

  test('by time refuses a record whose year has no name that sorts', () => {
    const { encode } = toJsonl('a', { roll: { every: '1h' } })[SINK];
    expect(() => encode(1, 1e15)).toThrow(failure('BAD_RECORD', /years 0 to 9999/));
  });
});

test.for([
  [/path must be/, () => toJsonl('')],
  [/path must be/, () => toJsonl('out/')],
  [/path must be/, () => toJsonl(['a'])],
  [/can't write gzip/, () => toCsv('a.csv.gz')],
  [/unknown option "append"/, () => toJsonl('a', { append: true })],
  [/options must be an object/, () => toCsv('a', null)],
  [/overwrite must be true or false/, () => toJsonl('a', { overwrite: 1 })],
  [/roll needs bytes, every or both/, () => toJsonl('a', { roll: {} })],
  [/roll.bytes must be a whole number/, () => toJsonl('a', { roll: { bytes: '1MB' } })],
  [/roll.every must be a duration of whole seconds/, () => toJsonl('a', { roll: { every: '500ms' } })],
  [/columns must be an array/, () => toCsv('a', { columns: { x: 'number' } })],
  [/different names/, () => toCsv('a', { columns: ['x', 'x'] })],
  [/separator must be/, () => toCsv('a', { separator: '"' })],
])('a bad option is refused at once: %s', ([message, make]) => {
  expect(make).toThrow(failure('INVALID_OPTION', message));
});
