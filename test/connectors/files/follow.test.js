import {
  appendFileSync as append,
  closeSync,
  copyFileSync as copy,
  existsSync,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync as remove,
  renameSync as rename,
  symlinkSync,
  truncateSync as truncate,
  utimesSync,
  writeFileSync as write,
  writeSync,
} from 'node:fs';
import { gzipSync } from 'node:zlib';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Watcher } from '../../../src/connectors/files/follow/watcher.js';
import { SOURCE } from '../../../src/core/source.js';
import { csv, jsonl, lines } from '../../../src/entry/files.js';
import { failure, readBlocks, readRecords, scratchFolder } from './driver.js';
import { follow } from './follower.js';

const { subfolder } = scratchFolder();
const quick = { follow: true, rotationGrace: 0 };

/** A folder with `app.log` in it. */
function logWith(content) {
  const at = subfolder();
  write(at('app.log'), content);
  return { at, log: at('app.log') };
}

/** Resolves when a follower next finds nothing to do. */
function nextIdle() {
  return new Promise((resolve) => {
    const spy = vi.spyOn(Watcher.prototype, 'wait').mockImplementation(function (atMostMs) {
      spy.mockRestore();
      resolve();
      return this.wait(atMostMs);
    });
    onTestFinished(() => spy.mockRestore());
  });
}

/** Appends each byte only when the follower has seen those before it, and gives the records after each. */
async function dribble(make, text) {
  const { log } = logWith('');
  const follower = await follow(make(log));
  const records = [];
  for (const byte of Buffer.from(text)) {
    append(log, Buffer.of(byte));
    // The first wait may end a look that began before the byte was there.
    for (let waits = 0; waits < 2; ) {
      const idle = nextIdle();
      utimesSync(log, new Date(), new Date());
      if (await Promise.race([idle, follower.wake()])) records.push(...(await follower.block()));
      else waits++;
      vi.restoreAllMocks();
    }
  }
  return records;
}

describe('a file that is written byte by byte', () => {
  test.each([
    [lines, { keepBlank: true }, '\uFEFFé\r\n\r\n😀\rb\nhalf', ['é', '', '😀', 'b']],
    [lines, {}, 'a\n', ['a']],
    [jsonl, {}, '12\n{"a":1}\r\n34', [12, { a: 1 }]],
    [csv, {}, '\uFEFFa;b\r\n1;"x\r\n""y"""\r\n2;"open\n', [{ a: '1', b: 'x\r\n"y"' }]],
    [csv, {}, 'a,"b\n\nc"\n1,2\n', [{ a: '1', 'b\n\nc': '2' }]],
    [csv, { columns: { n: 'number' } }, 'Title\nMore\n\nid;n\na;1\n', [{ id: 'a', n: 1 }]],
    [csv, { header: ['a', 'b'] }, '1;"x\ny"\n', [{ a: '1', b: 'x\ny' }]],
    [csv, { skipLines: 1 }, 'x,y\nsep=|\na\n1\n', [{ a: '1' }]],
  ])('gives whole records only, and each at once: %#', async (make, options, text, expected) => {
    expect(await dribble((log) => make(log, { ...options, follow: true }), text)).toEqual(expected);
  });
});

test('a header that lacks a column fails with its first row', async () => {
  const follower = await follow(csv(logWith('a,b\n1,2\n').log, { follow: true, columns: { c: 'number' } }));
  await expect(follower.take(1)).rejects.toThrow(failure('BAD_SOURCE', /no column "c"/));
});

test('a line that never ends is refused at maxLineBytes', async () => {
  const follower = await follow(lines(logWith('abcdef').log, { follow: true, maxLineBytes: 3 }));
  await expect(follower.take(1)).rejects.toThrow(failure('LINE_TOO_LONG', /app\.log:1/));
});

test('a file that is absent is waited for, if its folder is there', async () => {
  const at = subfolder();
  const follower = await follow(lines(at('app.log'), quick));
  await Promise.race([nextIdle(), follower.wake()]);
  write(at('app.log'), 'a\n');
  expect(await follower.take(1)).toEqual(['a']);
  remove(at('app.log'));
  expect(await follower.block()).toEqual([]);
  write(at('app.log'), 'b\n');
  expect(await follower.take(1)).toEqual(['b']);
  expect(follower.warnings).toEqual([]);
  await expect(follow(lines(at('no/app.log'), quick))).rejects.toThrow(
    failure('FILE_NOT_FOUND', /no folder/),
  );
});

describe('rotation by renaming', () => {
  test('finishes the old file, with what its writer adds in the grace time and its last line', async () => {
    const { at, log } = logWith('a\n');
    const follower = await follow(lines(log, { follow: true }));
    await follower.take(1);
    rename(log, at('app.log.1'));
    write(log, 'new\n');
    await Promise.race([nextIdle(), follower.wake()]);
    append(at('app.log.1'), 'late\nlast');
    expect(await follower.take(3)).toEqual(['late', 'last', 'new']);
    expect(follower.warnings).toEqual([]);
  });

  test('stays with the old file while the new one is empty', async () => {
    const { at, log } = logWith('a\n');
    const follower = await follow(lines(log, quick));
    await follower.take(1);
    rename(log, at('app.log.1'));
    write(log, '');
    await Promise.race([nextIdle(), follower.wake()]);
    append(at('app.log.1'), 'b\n');
    expect(await follower.take(1)).toEqual(['b']);
  });

  test('gives each CSV its own header, and passes one that has no row', async () => {
    const { at, log } = logWith('a,b\n1,2\n');
    const follower = await follow(csv(log, quick));
    await follower.take(1);
    rename(log, at('app.log.2'));
    write(at('app.log.1'), 'a,b\n');
    write(log, 'b;a\n3;4\n');
    expect(await follower.take(1)).toEqual([{ a: '4', b: '3' }]);
  });

  test('is noticed if it comes before the first read', async () => {
    const { at, log } = logWith('a\n');
    const follower = await follow(lines(log, quick));
    rename(log, at('app.log.1'));
    write(log, 'b\n');
    expect(await follower.take(2)).toEqual(['a', 'b']);
  });

  test('follows a link to its next target', async () => {
    const at = subfolder();
    write(at('app-1.log'), 'a\n');
    symlinkSync('app-1.log', at('app.log'));
    const follower = await follow(lines(at('app.log'), quick));
    await follower.take(1);
    write(at('app-2.log'), 'b\n');
    remove(at('app.log'));
    symlinkSync('app-2.log', at('app.log'));
    expect(await follower.take(1)).toEqual(['b']);
    append(at('app-2.log'), 'c\n');
    expect(await follower.take(1)).toEqual(['c']);
  });

  test('warns if the old file is gone and another may have come between', async () => {
    const { at, log } = logWith('a\n');
    utimesSync(log, 1, 1);
    const follower = await follow(lines(log, quick));
    await follower.take(1);
    remove(log);
    write(at('app.log.1'), 'b\n');
    write(log, 'c\n');
    expect(await follower.take(1)).toEqual(['c']);
    expect(follower.warnings).toEqual([expect.stringMatching(/^SOURCE_CHANGED .*app\.log\.1" came after/)]);
  });
});

describe('truncation', () => {
  const long = 'x'.repeat(2000);

  test.each([
    ['shorter', 'one\ntwo\nhal', 'b\n'],
    ['longer', 'a\n', 'b, and more\n'],
    ['as long', 'a\n', 'b\n'],
    ['different only at its start', `a${long}\n`, `b${long}\nc\n`],
  ])('is seen when the file is %s at the next look', async (_, before, after) => {
    const { log } = logWith(before);
    const follower = await follow(lines(log, quick));
    await follower.take(1);
    write(log, after);
    expect(await follower.take(1)).toEqual(after.trim().split('\n'));
    expect(follower.warnings).toEqual([expect.stringMatching(/^SOURCE_CHANGED .*app\.log" was truncated/)]);
  });

  test('takes the unread rest from the copy', async () => {
    const { at, log } = logWith('a\n');
    const follower = await follow(lines(log, { follow: true }));
    await follower.take(1);
    append(log, 'b\n');
    copy(log, at('app.log.1'));
    write(log, 'c\nd\ne\n');
    expect(await follower.take(4)).toEqual(['b', 'c', 'd', 'e']);
    expect(follower.warnings).toEqual([expect.stringMatching(/read from .*app\.log\.1/)]);
  });

  test('passes the zeros of a writer that keeps its offset', async () => {
    const { log } = logWith('');
    const writer = openSync(log, 'w');
    writeSync(writer, 'first\n');
    const follower = await follow(lines(log, quick));
    await follower.take(1);
    truncate(log);
    writeSync(writer, 'second\n');
    closeSync(writer);
    expect(await follower.take(1)).toEqual(['second']);
  });

  test('that was seen is no fault at the next start', async () => {
    const { log } = logWith('a\n');
    const follower = await follow(lines(log, quick));
    await follower.take(1);
    truncate(log);
    await follower.block();
    write(log, 'a\n');
    expect(await (await follow(lines(log, quick), follower)).take(1)).toEqual(['a']);
  });
});

describe('a restart', () => {
  async function stoppedAfterFirstLine() {
    const { at, log } = logWith('a\nb\n');
    const follower = await follow(lines(log, quick), { blockSize: 1 });
    await follower.take(1);
    await follower.stop();
    return { at, log, restart: () => follow(lines(log, quick), { position: follower.position }) };
  }

  test.each([
    ['app.log.10.gz', 'app.log.9.gz', 'app.log.1'],
    ['app.log-20240131', 'app.log-20240201.gz', 'app.log-20240202'],
    ['app-2024-01-31.log', 'app-2024-02-01.log', 'app-2024-02-02.log'],
  ])('goes through %s, %s and %s', async (...names) => {
    const { at, log, restart } = await stoppedAfterFirstLine();
    const contents = [readFileSync(log), 'c\n', 'd'];
    for (const [n, name] of names.entries())
      write(at(name), name.endsWith('.gz') ? gzipSync(contents[n]) : contents[n]);
    for (const other of ['app.log.11', 'app.log-20230101', 'app-2.log', 'other.log.1'])
      write(at(other), 'no\n');
    write(log, 'e\n');
    const follower = await restart();
    expect(await follower.take(4)).toEqual(['b', 'c', 'd', 'e']);
    expect(follower.warnings).toEqual([]);
  });

  test('takes counters to count up if the times of the files say so', async () => {
    const { at, log, restart } = await stoppedAfterFirstLine();
    for (const [n, content] of ['old\n', 'a\nb\n', 'c\n'].entries()) {
      write(at(`app.${n}.log`), content);
      utimesSync(at(`app.${n}.log`), 100 * n, 100 * n);
    }
    write(log, 'd\n');
    expect(await (await restart()).take(3)).toEqual(['b', 'c', 'd']);
  });

  test('finds the file under any name, and says so', async () => {
    const { at, log, restart } = await stoppedAfterFirstLine();
    rename(log, at('yesterday'));
    write(log, 'c\n');
    const follower = await restart();
    expect(await follower.take(2)).toEqual(['b', 'c']);
    expect(follower.warnings).toEqual([expect.stringContaining('yesterday')]);
  });

  test('fails if the file is nowhere', async () => {
    const { log, restart } = await stoppedAfterFirstLine();
    write(log, 'other\n');
    await expect(restart()).rejects.toThrow(failure('SOURCE_CHANGED', /app\.log" was replaced/));
    remove(log);
    await expect(restart()).rejects.toThrow(failure('SOURCE_CHANGED', /app\.log" is gone/));
  });

  test('may turn follow on and off', async () => {
    const { log } = logWith('a');
    const [{ position }] = await readBlocks(lines(log));
    append(log, '\nb\r');
    const follower = await follow(lines(log, { ...quick, keepBlank: true }), { position });
    expect(await follower.take(1)).toEqual(['b']);
    append(log, '\nc');
    expect(await readRecords(lines(log, { keepBlank: true }), follower)).toEqual(['c']);
  });
});

test('of a glob, packed and rotated files are not followed, and of consecutive files only the last is', async () => {
  const at = subfolder();
  for (const name of ['app-2.log', 'app.1.log', 'app.log', 'app.log.1', 'b.gz', 'c.log']) write(at(name), '');
  const followed = async (options) =>
    (await lines(at('*'), options)[SOURCE].partitions())
      .flat()
      .flatMap((file) => (file.isFollowed ? file.path : []));
  expect(await followed(quick)).toEqual(['app-2.log', 'app.log', 'c.log'].map(at));
  expect(await followed({ ...quick, consecutive: true })).toEqual([at('c.log')]);
});

test('consecutive files go on with one that was added while the job was down', async () => {
  const at = subfolder();
  write(at('1.log'), 'a');
  write(at('2.log'), 'b\n');
  const source = lines(at('*.log'), { ...quick, consecutive: true });
  const follower = await follow(source);
  expect(await follower.take(2)).toEqual(['a', 'b']);
  append(at('2.log'), 'c');
  write(at('3.log'), 'd\n');
  expect(await (await follow(source, follower)).take(2)).toEqual(['c', 'd']);
});

test('a follower that is stopped while it waits leaves nothing open', async () => {
  const { log } = logWith('half');
  const follower = await follow(lines(log, quick));
  await Promise.race([nextIdle(), follower.wake()]);
  await follower.stop();
  expect(await follower.wake()).toEqual({ done: true });
  const links = existsSync('/proc/self/fd')
    ? readdirSync('/proc/self/fd').map((fd) => `/proc/self/fd/${fd}`)
    : [];
  expect(links.filter(existsSync).map((link) => readlinkSync(link))).not.toContain(log);
});

test('rotationGrace is refused without follow', () => {
  expect(() => lines('a', { rotationGrace: '1s' })).toThrow(failure('INVALID_OPTION', /needs follow/));
});
