import {
  appendFileSync,
  copyFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { count } from 'millrace';
import { describe, expect, test } from 'vitest';
import { contentsOf, namesIn, newFolder } from './fixtures/folders.js';
import { collectHere, failureOf, refusalOf, resultsOf, startHere } from './fixtures/runs.js';

const counter = (flow) => {
  const input = flow.input();
  return { input, out: input.map((key) => key), counts: input.keyBy((key) => key).aggregate({ n: count() }) };
};

/** Three commits of one key each. The reader has finished the first of them. */
async function usedStateDir(keys = ['a', 'b', 'c']) {
  const stateDir = newFolder();
  const job = await startHere(counter, { stateDir });
  for (const key of keys) await job.inputs.input.send(key, { until: 'committed' });
  await job.stop();
  const batches = job.outputs.out.batches();
  await batches.next();
  await batches.next();
  return stateDir;
}

async function restored(stateDir, ...more) {
  const job = await startHere(counter, { stateDir });
  await job.inputs.input.sendAll(more);
  await job.stop();
  const { out, counts } = await resultsOf(job);
  return { out: out.join(''), keys: counts.map(({ key, n }) => key.repeat(n)).join('') };
}

const fileIn = (folder, pattern) => join(folder, namesIn(folder, pattern)[0]);

function flipped(bytes, at) {
  const copy = Buffer.from(bytes);
  copy[at] ^= 0x10;
  return copy;
}

/** All of a file's head, where its lengths and checksums are, and some places in the rest. */
const placesIn = ({ length }) => [
  ...Array.from({ length: 30 }, (_, at) => at),
  ...[0.3, 0.5, 0.7].map((part) => Math.floor(part * length)),
  length - 1,
];

describe.each([
  ['the marker', /^commit$/],
  ['a log of state', /^state-.*log$/],
  ['a log of unread output', /^output-.*log$/],
])('%s is refused by name, and nothing changes,', (_, pattern) => {
  async function expectRefusals(spoil) {
    const stateDir = await usedStateDir();
    const [name] = namesIn(stateDir, pattern);
    const path = join(stateDir, name);
    const bytes = readFileSync(path);
    for (const spoiled of spoil(bytes)) {
      if (spoiled) writeFileSync(path, spoiled);
      else rmSync(path);
      const { code, message } = await refusalOf(counter, { stateDir });
      expect(code).toBe('STATE_DAMAGED');
      expect(message).toContain(stateDir);
      expect(message).toContain(name);
    }
    writeFileSync(path, bytes);
    expect(await restored(stateDir)).toEqual({ out: 'bc', keys: 'abc' });
  }

  test('if a byte is flipped', () =>
    expectRefusals((bytes) => placesIn(bytes).map((at) => flipped(bytes, at))));

  test('if it is cut short', () =>
    expectRefusals((bytes) => placesIn(bytes).map((at) => bytes.subarray(0, at))));

  test('if it is all zeros', () => expectRefusals(({ length }) => [Buffer.alloc(length)]));

  test('if it is missing', () => expectRefusals(() => [undefined]));
});

test('a sound log from another stateDir is refused', async () => {
  const [stateDir, other] = [await usedStateDir(), await usedStateDir(['x', 'y', 'z'])];
  copyFileSync(fileIn(other, /^state-/), fileIn(stateDir, /^state-/));
  expect(await refusalOf(counter, { stateDir })).toMatchObject({ code: 'STATE_DAMAGED' });
});

test('a missing marker is refused even when no log is left', async () => {
  const stateDir = newFolder();
  const build = (flow) => ({ out: flow.from([1, 2, 3]) });
  await collectHere(build, { stateDir });
  await collectHere(build, { stateDir });
  rmSync(join(stateDir, 'commit'));
  expect(contentsOf(stateDir)).not.toEqual({});
  expect(await refusalOf(build, { stateDir })).toMatchObject({ code: 'STATE_DAMAGED' });
});

test.each([
  ['has a flipped byte', (path) => writeFileSync(path, flipped(readFileSync(path), 7))],
  ['is cut short', (path) => truncateSync(path, 5)],
  ['is missing', (path) => rmSync(path)],
])("if the note of a reader's place %s, batches repeat and none is lost", async (_, spoil) => {
  const stateDir = await usedStateDir();
  spoil(fileIn(stateDir, /\.read$/));
  expect(await restored(stateDir)).toEqual({ out: 'abc', keys: 'abc' });
});

test.each([
  ['is damaged', (path) => writeFileSync(path, 'rubbish')],
  ['is missing', (path) => rmSync(path)],
])('if the file that says what the directory is %s, the state still restores', async (_, spoil) => {
  const stateDir = await usedStateDir();
  const path = join(stateDir, 'millrace-state.txt');
  spoil(path);
  expect(await restored(stateDir)).toEqual({ out: 'bc', keys: 'abc' });
  expect(existsSync(path)).toBe(true);
});

describe('what no marker names is discarded:', () => {
  test('rubbish at the end of logs, a half-written marker, and logs of no commit', async () => {
    const stateDir = await usedStateDir();
    for (const name of namesIn(stateDir, /\.log$/)) appendFileSync(join(stateDir, name), 'rubbish');
    const strays = ['commit.next', 'state-70.log', 'output-71.log'].map((name) => join(stateDir, name));
    for (const path of strays) writeFileSync(path, 'rubbish');
    expect(await restored(stateDir, 'd')).toEqual({ out: 'bcd', keys: 'abcd' });
    expect(strays.filter(existsSync)).toEqual([]);
    expect(await restored(stateDir)).toEqual({ out: '', keys: 'abcd' });
  });

  test('a whole commit whose marker was not yet renamed', async () => {
    const stateDir = newFolder();
    const [marker, next] = [join(stateDir, 'commit'), join(stateDir, 'commit.next')];
    const job = await startHere(counter, { stateDir });
    await job.inputs.input.send('a', { until: 'committed' });
    const before = readFileSync(marker);
    await job.inputs.input.send('b', { until: 'committed' });
    await job.abort();
    copyFileSync(marker, next);
    writeFileSync(marker, before);
    expect(await restored(stateDir, 'c')).toEqual({ out: 'ac', keys: 'ac' });
  });
});

test('logs that a kill kept from being deleted are not read, and go with the next commit', async () => {
  const [stateDir, old] = [newFolder(), newFolder()];
  const tuning = { compaction: { slackBytes: 0, pageEntries: 1 } };
  const job = await startHere(counter, { stateDir, [Symbol.for('millrace.tuning')]: tuning });
  await job.inputs.input.send('a', { until: 'committed' });
  const [first] = namesIn(stateDir, /^state-/);
  copyFileSync(join(stateDir, first), join(old, first));
  for (const key of 'aaaaa') await job.inputs.input.send(key, { until: 'committed' });
  await job.stop();
  expect(namesIn(stateDir, /^state-/)).not.toContain(first);

  cpSync(old, stateDir, { recursive: true });
  expect((await restored(stateDir)).keys).toBe('aaaaaa');
  expect(namesIn(stateDir, /^state-/)).not.toContain(first);
});

test('a newer format is refused, with both versions named', async () => {
  const stateDir = await usedStateDir();
  writeFileSync(join(stateDir, 'commit'), 'millrace state format 999\nwhatever it may hold');
  const { code, message } = await refusalOf(counter, { stateDir });
  expect(code).toBe('STATE_TOO_NEW');
  expect(message).toMatch(/format 999.*up to \d+.*upgrade/);
});

test('a stateDir that is a file is refused by name', async () => {
  const stateDir = join(newFolder(), 'state');
  writeFileSync(stateDir, 'mine');
  const { code, message } = await failureOf(startHere(counter, { stateDir }));
  expect(code).toBe('STORAGE_FAILED');
  expect(message).toContain(stateDir);
  expect(readFileSync(stateDir, 'utf8')).toBe('mine');
});

test("other people's files in a stateDir are left alone", async () => {
  const stateDir = newFolder();
  mkdirSync(join(stateDir, 'lost+found'));
  for (const name of ['notes.txt', 'state.log', 'lock-file']) writeFileSync(join(stateDir, name), 'mine');
  const before = contentsOf(stateDir);
  await restored(stateDir, 'a');
  expect(await restored(stateDir, 'b')).toEqual({ out: 'b', keys: 'ab' });
  expect(contentsOf(stateDir)).toMatchObject(before);
});

test('a copy of a stateDir restores in another place', async () => {
  const copy = join(newFolder(), 'copy');
  cpSync(await usedStateDir(), copy, { recursive: true });
  expect(await restored(copy)).toEqual({ out: 'bc', keys: 'abc' });
});

test('a job whose stateDir is deleted under it fails, and acknowledges nothing more', async () => {
  const stateDir = await usedStateDir();
  const job = await startHere(counter, { stateDir });
  rmSync(stateDir, { recursive: true });
  const error = await failureOf(job.inputs.input.send('d', { until: 'committed' }));
  expect(error.code).toBe('STORAGE_FAILED');
  expect(await failureOf(job.done)).toBe(error);
  expect(statSync(stateDir, { throwIfNoEntry: false })).toBeUndefined();
});
