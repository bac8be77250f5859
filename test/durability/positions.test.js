import { appendFileSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import { count, source } from 'millrace';
import { csv, lines } from 'millrace/files';
import { describe, expect, test } from 'vitest';
import { contentsOf, newFolder } from './fixtures/folders.js';
import {
  collectHere,
  failsAt,
  failureOf,
  naturals,
  nextEvent,
  range,
  readAll,
  refusalOf,
  resultsOf,
  simulated,
  startHere,
  TUNING,
} from './fixtures/runs.js';

const SMALL = { [TUNING]: { maxBlockRecords: () => 10, maxEpochBlocks: () => 2 } };
const text = (from, to) => range(to - from).reduce((all, i) => `${all}line ${from + i}\n`, '');
const linesOf = (from, to) => text(from, to).split('\n').slice(0, -1);
const reading = (origin, options) => (flow) => ({ out: flow.from(origin, options) });
const readToEnd = async (origin, stateDir) => (await collectHere(reading(origin), { stateDir })).out;

/** Reads for two commits, and stops. */
async function readSome(build, stateDir, options) {
  const job = simulated(build, { stateDir, ...SMALL, ...options });
  await nextEvent(job, 'commit');
  await nextEvent(job, 'commit');
  await job.stop();
  return readAll(job.outputs.out);
}

function setUp(files) {
  const folder = newFolder();
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  return { stateDir: newFolder(), at: (name) => join(folder, name) };
}

describe('a file', () => {
  test.each([
    ['a.log', text(0, 5000)],
    ['a.log.gz', gzipSync(text(0, 5000))],
  ])('such as %s goes on from where each run stopped, on any threads', async (name, content) => {
    const { stateDir, at } = setUp({ [name]: content });
    const seen = [];
    for (const threads of [2, 0, 3])
      seen.push(...(await readSome(reading(lines(at(name))), stateDir, { threads })));
    expect(seen.length).toBeGreaterThan(0);
    expect(seen.length).toBeLessThan(5000);
    expect([...seen, ...(await readToEnd(lines(at(name)), stateDir))]).toEqual(linesOf(0, 5000));
    expect(await readToEnd(lines(at(name)), stateDir)).toEqual([]);
  });

  test('that grew after its end gives the new rows, with its header and line numbers', async () => {
    const { stateDir, at } = setUp({ 'a.csv': 'name,n\nada,1\n' });
    const origin = csv(at('a.csv'), { columns: { n: 'number' } });
    expect(await readToEnd(origin, stateDir)).toEqual([{ name: 'ada', n: 1 }]);
    appendFileSync(at('a.csv'), 'bob,2\n');
    expect(await readToEnd(origin, stateDir)).toEqual([{ name: 'bob', n: 2 }]);
    appendFileSync(at('a.csv'), 'cy,three\n');
    expect(await failureOf(readToEnd(origin, stateDir))).toMatchObject({ position: { line: 4 } });
  });

  test('that was empty is read once it has lines', async () => {
    const { stateDir, at } = setUp({ 'a.log': '' });
    expect(await readToEnd(lines(at('a.log')), stateDir)).toEqual([]);
    writeFileSync(at('a.log'), 'one\n');
    expect(await readToEnd(lines(at('a.log')), stateDir)).toEqual(['one']);
  });

  describe.each([
    ['in part', (path, stateDir) => readSome(reading(lines(path)), stateDir)],
    ['to its end', (path, stateDir) => readToEnd(lines(path), stateDir)],
  ])('that was read %s is refused by name', (_, read) => {
    test.each([
      ['was replaced', 'SOURCE_CHANGED', (path) => writeFileSync(path, text(7, 6000))],
      ['shrank', 'SOURCE_CHANGED', (path) => writeFileSync(path, text(0, 1))],
      ['was emptied', 'SOURCE_CHANGED', (path) => writeFileSync(path, '')],
      ['is missing', 'FILE_NOT_FOUND', (path) => rmSync(path)],
    ])('if it %s, until it is back', async (_, code, spoil) => {
      const { stateDir, at } = setUp({ 'a.log': text(0, 5000) });
      const first = await read(at('a.log'), stateDir);
      spoil(at('a.log'));
      const error = await refusalOf(reading(lines(at('a.log'))), { stateDir });
      expect(error).toMatchObject({ code, message: expect.stringContaining('a.log') });
      writeFileSync(at('a.log'), text(0, 5000));
      expect([...first, ...(await readToEnd(lines(at('a.log')), stateDir))]).toEqual(linesOf(0, 5000));
    });
  });
});

describe('a glob', () => {
  test('gives only what is new, whichever files it has gained, lost or renamed', async () => {
    const { stateDir, at } = setUp({ 'b.log': 'b1\n', 'c.log': 'c1\n', 'd.log': 'd1\n' });
    const read = () => readToEnd(lines(at('*.log')), stateDir);
    expect(await read()).toEqual(['b1', 'c1', 'd1']);
    writeFileSync(at('a.log'), 'a1\n');
    rmSync(at('b.log'));
    appendFileSync(at('d.log'), 'd2\n');
    expect(await read()).toEqual(['a1', 'd2']);
    renameSync(at('c.log'), at('e.log'));
    expect(await read()).toEqual([]);
    appendFileSync(at('e.log'), 'c2\n');
    expect(await read()).toEqual(['c2']);
  });

  test('that has lost a file which was read in part is refused', async () => {
    const { stateDir, at } = setUp({ 'a.log': text(0, 5000), 'b.log': 'b1\n' });
    await readSome(reading(lines(at('*.log'))), stateDir);
    rmSync(at('a.log'));
    const error = await refusalOf(reading(lines(at('*.log'))), { stateDir });
    expect(error).toMatchObject({ code: 'SOURCE_CHANGED', message: expect.stringContaining('a.log') });
  });

  test('of consecutive files goes on in the last, and then in those that are new', async () => {
    const { stateDir, at } = setUp({ '1.log': 'a\n', '2.log': 'b\n' });
    const read = () => readToEnd(lines(at('*.log'), { consecutive: true }), stateDir);
    expect(await read()).toEqual(['a', 'b']);
    appendFileSync(at('2.log'), 'c\n');
    writeFileSync(at('3.log'), 'd\n');
    expect(await read()).toEqual(['c', 'd']);
  });
});

test('a followed log goes on across stops, a half-written line and a rotation', async () => {
  const { stateDir, at } = setUp({ 'app.log': 'one\ntw' });
  async function follow(count) {
    const job = await startHere(reading(lines(at('app.log'), { follow: true, rotationGrace: 0 })), {
      stateDir,
    });
    const seen = [];
    for await (const line of job.outputs.out) if (seen.push(line) === count) void job.stop();
    return seen;
  }
  expect(await follow(1)).toEqual(['one']);
  appendFileSync(at('app.log'), 'o\n');
  expect(await follow(1)).toEqual(['two']);
  appendFileSync(at('app.log'), 'three\n');
  renameSync(at('app.log'), at('app.log.1'));
  writeFileSync(at('app.log'), 'four\n');
  expect(await follow(2)).toEqual(['three', 'four']);
  rmSync(at('app.log.1'));
  appendFileSync(at('app.log'), 'five\n');
  expect(await follow(1)).toEqual(['five']);
});

describe('a source of your own', () => {
  const counting = (lengths, asked = []) =>
    source({
      partitions: Object.keys(lengths).map((name) => ({ name })),
      *read({ name }, { position }) {
        asked.push([name, position]);
        for (let n = position?.next ?? 0n; n < lengths[name]; n++)
          yield { records: [`${name}${n}`], position: { next: n + 1n } };
      },
    });

  test('is given the position of each partition, however they are ordered now', async () => {
    const stateDir = newFolder();
    await readToEnd(counting({ a: 2, b: 1, gone: 1 }), stateDir);
    const asked = [];
    expect((await readToEnd(counting({ c: 1, b: 2, a: 3 }, asked), stateDir)).sort()).toEqual([
      'a2',
      'b1',
      'c0',
    ]);
    expect(Object.fromEntries(asked)).toEqual({ a: { next: 2n }, b: { next: 1n }, c: undefined });
  });

  test('is refused if a partition that was read in part is gone', async () => {
    const stateDir = newFolder();
    await readSome(reading(counting({ a: Infinity })), stateDir);
    expect(await refusalOf(reading(counting({ b: 1 })), { stateDir })).toMatchObject({
      code: 'SOURCE_CHANGED',
    });
  });

  test('leaves no trace of its partitions, which may hold a secret, in the stateDir', async () => {
    const stateDir = newFolder();
    const origin = source({ partitions: ['db://me:hunter2@'], read: () => [{ records: [1], position: 1 }] });
    await readToEnd(origin, stateDir);
    for (const name of Object.keys(contentsOf(stateDir))) {
      expect(readFileSync(join(stateDir, name), 'latin1')).not.toContain('hunter2');
    }
  });
});

describe('an array or a function', () => {
  test('as an array, gives what has been added to it', async () => {
    const stateDir = newFolder();
    expect(await readToEnd([1, 2], stateDir)).toEqual([1, 2]);
    expect(await readToEnd([1, 2], stateDir)).toEqual([]);
    expect(await readToEnd([1, 2, 3], stateDir)).toEqual([3]);
  });

  test.each([
    ['skip', () => naturals()],
    ['skip', () => Readable.from(naturals())],
    [
      'own',
      function* ({ offset }) {
        for (let n = offset; ; n++) yield n;
      },
    ],
  ])("goes on with no gap and no repeat, with resume: '%s' (%#)", async (resume, open) => {
    const stateDir = newFolder();
    const [seen, offsets, expected] = [[], [], []];
    const noting = (context) => {
      offsets.push(context.offset);
      return open(context);
    };
    for (const seed of range(4)) {
      expected.push(seen.length);
      seen.push(...(await readSome(reading(noting, { resume }), stateDir, { seed, threads: seed })));
    }
    expect(seen.length).toBeGreaterThan(4);
    expect(seen).toEqual(range(seen.length));
    expect(offsets).toEqual(expected);
  });

  test('with no resume is refused, with both cures, before anything is written', async () => {
    const error = await refusalOf(reading(naturals, { name: 'ticks' }), { stateDir: newFolder() });
    expect(error).toMatchObject({
      code: 'INVALID_PLAN',
      message: expect.stringMatching(/"ticks".*'skip'.*'own'/),
    });
  });

  const shrank = { code: 'SOURCE_CHANGED', message: expect.stringMatching(/3 records.*5/) };

  test('as an array that shrank, is refused with both counts, and nothing changes', async () => {
    const stateDir = newFolder();
    await readToEnd(range(5), stateDir);
    expect(await refusalOf(reading(range(3)), { stateDir })).toMatchObject(shrank);
  });

  test('as a function that shrank, fails the job with both counts, and its position stays', async () => {
    const stateDir = newFolder();
    const read = (length) =>
      collectHere(
        reading(() => range(length), { resume: 'skip' }),
        { stateDir },
      );
    await read(5);
    expect(await failureOf(read(3))).toMatchObject(shrank);
    expect(await read(6)).toEqual({ out: [5] });
  });

  test('can be stopped while it skips a long way, and goes on in the right place', async () => {
    const stateDir = newFolder();
    await readToEnd(range(50_000), stateDir);
    const job = await startHere(reading(naturals, { resume: 'skip' }), { stateDir });
    await job.stop();
    const some = await readAll(job.outputs.out);
    const rest = await readToEnd(range(50_003 + some.length), stateDir);
    expect([...some, ...rest]).toEqual(range(3 + some.length).map((n) => 50_000 + n));
  });

  test('is refused if a file has taken its place', async () => {
    const { stateDir, at } = setUp({ 'a.log': text(0, 9) });
    await readToEnd(['x'], stateDir);
    expect(await refusalOf(reading(lines(at('a.log'))), { stateDir })).toMatchObject({
      code: 'STATE_MISMATCH',
    });
  });
});

test('a job that failed at a record goes on from before it once the callback is mended', async () => {
  const stateDir = newFolder();
  const build = (check) => (flow) => {
    const out = flow.from(range(200)).map(check);
    return { out, total: out.keyBy(() => 'all').aggregate({ n: count() }) };
  };
  const broken = simulated(build(failsAt(150)), { stateDir, ...SMALL });
  const seen = [];
  const reader = async () => {
    for await (const n of broken.outputs.out) seen.push(n);
  };
  expect(await failureOf(reader())).toMatchObject({ record: 150, position: { offset: 150 } });
  await failureOf(broken.done);
  const { out, total } = await resultsOf(simulated(build(failsAt(-1)), { stateDir }));
  expect([...seen, ...out]).toEqual(range(200));
  expect(total).toEqual([{ key: 'all', n: 200 }]);
});
