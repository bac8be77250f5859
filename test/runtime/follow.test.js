import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { lines } from 'millrace/files';
import { afterAll, describe, expect, test } from 'vitest';
import { define, failsOnce, range } from './fixtures/jobs.js';
import { events } from './fixtures/worker-pipelines.js';

const root = mkdtempSync(join(tmpdir(), 'millrace-follow-'));
afterAll(() => rmSync(root, { recursive: true }));

const text = (...times) => times.map((t) => `{"t":${t}}\n`).join('');

function newLog(content) {
  const folder = mkdtempSync(join(root, 'case-'));
  const log = join(folder, 'app.log');
  writeFileSync(log, content);
  return { folder, log };
}

/** A function that gives the next records of an output. */
function readerOf(output) {
  const iterator = output[Symbol.asyncIterator]();
  return async (count) => {
    const records = [];
    while (records.length < count) records.push((await iterator.next()).value);
    return records;
  };
}

const startFollowing = (paths, options) =>
  events.start({ paths, options: { follow: true, rotationGrace: 0 } }, options);

describe.each([0, 2])('on %i threads', (threads) => {
  test('a job follows a log through rotation and truncation until it is stopped', async () => {
    const { log } = newLog(text(1));
    const job = await startFollowing(log, { threads });
    const warned = new Promise((resolve) => job.on('warning', resolve));
    const take = readerOf(job.outputs.records);
    expect(await take(1)).toEqual([{ t: 1 }]);

    appendFileSync(log, text(2));
    renameSync(log, `${log}.1`);
    writeFileSync(log, text(3));
    expect(await take(2)).toEqual([{ t: 2 }, { t: 3 }]);

    writeFileSync(log, text(40));
    expect(await take(1)).toEqual([{ t: 40 }]);
    expect(await warned).toMatchObject({ code: 'SOURCE_CHANGED' });
    await job.stop();
    expect(job.stats().sources[0]).toMatchObject({ records: 4, bytesRead: text(1, 2, 3, 40).length });
  });

  test('the files of a glob are followed at once', async () => {
    const { folder } = newLog('');
    const logs = range(12).map((n) => join(folder, `${n}.jsonl`));
    for (const log of logs) writeFileSync(log, '');
    const job = await startFollowing(join(folder, '*.jsonl'), { threads });
    const take = readerOf(job.outputs.records);
    for (const [t, log] of logs.toReversed().entries()) {
      appendFileSync(log, text(t));
      expect(await take(1)).toEqual([{ t }]);
    }
    await job.stop();
  });
});

test('a restart after a rotation loses and repeats nothing', async () => {
  const { log } = newLog('a\n');
  const flaky = failsOnce((line) => {
    if (line !== 'b' || rotations++ > 0) return false;
    renameSync(log, `${log}.1`);
    writeFileSync(log, 'd\n');
    return true;
  });
  let rotations = 0;
  const job = await define((flow) => ({
    out: flow.from(lines(log, { follow: true, rotationGrace: 0 })).map(flaky),
  })).start(undefined, { threads: 0 });
  const restarted = new Promise((resolve) => job.on('restart', resolve));
  const take = readerOf(job.outputs.out);
  await take(1);
  appendFileSync(log, 'b\nc\n');
  await restarted;
  expect(await take(3)).toEqual(['b', 'c', 'd']);
  await job.stop();
});

test('a process stays while it follows a quiet file, and exits once the job is stopped', async () => {
  const { log } = newLog('a\n');
  const script = `
    import { pipeline } from 'millrace';
    import { lines } from 'millrace/files';
    const follow = (flow) => ({ out: flow.from(lines(process.argv[1], { follow: true })) });
    const job = await pipeline(import.meta.url, follow).start(undefined, { threads: 0 });
    for await (const line of job.outputs.out) line === 'a' ? console.log('ready') : job.stop();
    console.log('stopped');`;
  const running = promisify(execFile)(process.execPath, ['--input-type=module', '-e', script, log]);
  await once(running.child.stdout, 'data');
  appendFileSync(log, 'b\n');
  expect(await running).toEqual({ stdout: 'ready\nstopped\n', stderr: '' });
});
