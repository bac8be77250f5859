import { existsSync, readdirSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { count } from 'millrace';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { newFolder } from './fixtures/folders.js';
import { stateful, statefulInput } from './fixtures/pipelines.js';
import {
  failsAt,
  failureOf,
  range,
  resultsOf,
  runWith,
  started,
  startHere,
  TUNING,
} from './fixtures/runs.js';

const ON_DISK = { store: 'disk', [TUNING]: { cacheEntries: 2 } };

const build = (flow) => {
  const input = flow.input();
  return { input, ...stateful(input) };
};

const counter = (flow) => {
  const input = flow.input();
  const checked = input.map(failsAt('bad'));
  return { input, counts: checked.keyBy((key) => key).aggregate({ n: count() }) };
};

const onTheHeap = (records) => runWith(build, records, { threads: 0 });

afterEach(() => vi.unstubAllEnvs());

test.each([
  ['with', 1, () => ({ stateDir: newFolder() })],
  ['without', 2, () => ({})],
])('%s a stateDir, it gives what the heap gives, through every kind of crash', async (_, seed, more) => {
  const job = await started(build, { ...ON_DISK, ...more(), seed });
  const reading = resultsOf(job);
  for (const [part, target] of [{ thread: 1 }, { operator: 'scan' }, 'process'].entries()) {
    await job.inputs.input.sendAll(range(60).map((n) => 60 * part + n));
    if (target === 'process') await job.flush();
    await job.crash(target);
  }
  await job.stop({ windows: 'emit' });
  expect(await reading).toEqual(await onTheHeap(range(180)));
});

test('a job can change its store from run to run', async () => {
  const stateDir = newFolder();
  const runs = [];
  for (const [part, store] of ['heap', 'disk', 'disk', 'heap'].entries()) {
    const options = { ...ON_DISK, stateDir, store, threads: part, windows: part === 3 ? 'emit' : 'keep' };
    runs.push(
      await runWith(
        build,
        range(40).map((n) => 40 * part + n),
        options,
      ),
    );
  }
  expect({
    running: runs.flatMap(({ running }) => running),
    windows: runs.flatMap(({ windows }) => windows),
    table: runs[3].table,
  }).toEqual(await onTheHeap(range(160)));
});

test('on real threads with no stateDir, it gives what the heap gives', async () => {
  const job = await statefulInput.start(undefined, { ...ON_DISK, threads: 2 });
  const reading = resultsOf(job);
  await job.inputs.input.sendAll(range(500));
  await job.stop();
  expect(await reading).toEqual(await onTheHeap(range(500)));
});

test('a view larger than its cache answers get, rows and snapshots, also after the job has ended', async () => {
  const job = await startHere(counter, ON_DISK);
  await job.inputs.input.sendAll(range(300));
  await job.flush();
  const snapshot = await job.snapshot();
  await job.inputs.input.sendAll(range(400).slice(200));
  await job.stop();
  const rowOf = (key) => ({ key, n: key >= 200 && key < 300 ? 2 : 1 });
  expect(await job.views.counts.rows()).toEqual(range(400).map(rowOf));
  expect(await Promise.all([0, 250, 400].map(job.views.counts.get))).toEqual([
    rowOf(0),
    rowOf(250),
    undefined,
  ]);
  expect(await snapshot.views.counts.rows()).toEqual(range(300).map((key) => ({ key, n: 1 })));
});

describe('with no stateDir', () => {
  function useTemporary(folder = newFolder()) {
    vi.stubEnv('TMPDIR', folder);
    return folder;
  }

  test.each([
    ['is stopped', (job) => job.stop()],
    ['is aborted', (job) => job.abort()],
    ['fails', (job) => job.inputs.input.send('bad').then(() => failureOf(job.done))],
  ])('nothing is left in the temporary folder when the job %s', async (_, end) => {
    const folder = useTemporary();
    const job = await startHere(counter, { ...ON_DISK, onError: 'fail' });
    await job.inputs.input.sendAll(range(50));
    await job.flush();
    expect(readdirSync(folder)).toHaveLength(1);
    await job.inputs.input.sendAll(range(50));
    await end(job);
    expect(readdirSync(folder)).toEqual([]);
  });

  test('a temporary folder that does not exist fails start() by name', async () => {
    const folder = useTemporary(join(newFolder(), 'missing'));
    const error = await failureOf(startHere(counter, ON_DISK));
    expect(error).toMatchObject({ code: 'STORAGE_FAILED', message: expect.stringContaining(folder) });
  });
});

test.skipIf(!existsSync('/proc/self/fd'))(
  "restarts, rescales and the end close an operator's files",
  async () => {
    const stateDir = newFolder();
    const isOurs = (descriptor) =>
      existsSync(`/proc/self/fd/${descriptor}`) &&
      readlinkSync(`/proc/self/fd/${descriptor}`).startsWith(stateDir);
    const openFiles = () => readdirSync('/proc/self/fd').filter(isOurs);
    const scanning = (flow) => {
      const input = flow.input();
      return { input, running: stateful(input).running };
    };
    const job = await started(scanning, { ...ON_DISK, stateDir });
    for (const upset of [() => job.crash({ operator: 'scan' }), () => job.rescale(0), () => job.stop()]) {
      await job.inputs.input.sendAll(range(50));
      await job.flush();
      expect(openFiles()).not.toEqual([]);
      await upset();
    }
    expect(openFiles()).toEqual([]);
  },
);
