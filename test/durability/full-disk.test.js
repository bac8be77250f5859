import { existsSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { count } from 'millrace';
import { toJsonl } from 'millrace/files';
import { describe, expect, test } from 'vitest';
import { CLEAN_EXIT, startChild } from './fixtures/children.js';
import { contentsOf, namesIn, newFolder, readJsonLines } from './fixtures/folders.js';
import { failureOf, readAll, startHere } from './fixtures/runs.js';

const withoutLock = (contents) =>
  Object.fromEntries(Object.entries(contents).filter(([name]) => !name.startsWith('lock')));

describe.skipIf(!existsSync('/dev/full'))('a disk that has no room for the next marker', () => {
  const fill = (stateDir) => symlinkSync('/dev/full', join(stateDir, 'commit.next'));
  const makeRoom = (stateDir) => rmSync(join(stateDir, 'commit.next'), { force: true });
  const counterTo = (path) => (flow) => {
    const input = flow.input();
    input.to(toJsonl(path));
    return {
      input,
      out: input.map((key) => key),
      counts: input.keyBy((key) => key).aggregate({ n: count() }),
    };
  };

  test.each(['heap', 'disk'])(
    'fails the job, and the commit before restores, with the %s store',
    async (store) => {
      const [stateDir, path] = [newFolder(), join(newFolder(), 'out.jsonl')];
      const job = await startHere(counterTo(path), { stateDir, store });
      const restarts = [];
      job.on('restart', (restart) => restarts.push(restart));
      await job.inputs.input.send('a', { until: 'committed' });
      const before = withoutLock(contentsOf(stateDir));

      fill(stateDir);
      const error = await failureOf(job.inputs.input.send('b', { until: 'committed' }));
      expect(error).toMatchObject({ code: 'DISK_FULL', cause: { code: 'ENOSPC' } });
      expect(error.message).toContain(stateDir);
      expect(await failureOf(job.done)).toBe(error);
      expect(restarts).toEqual([]);
      expect(contentsOf(stateDir)).toEqual(before);
      expect(await job.views.counts.rows()).toEqual([{ key: 'a', n: 1 }]);
      expect(readJsonLines(path)).toEqual(['a']);

      const again = await startHere(counterTo(path), { stateDir, store });
      await again.inputs.input.send('c');
      await again.stop();
      expect(await readAll(again.outputs.out)).toEqual(['a', 'c']);
      expect((await again.views.counts.rows()).map(({ key }) => key)).toEqual(['a', 'c']);
      expect(readJsonLines(path)).toEqual(['a', 'c']);
    },
  );

  test('fails the very first commit, and leaves a directory that can be used later', async () => {
    const [stateDir, path] = [newFolder(), join(newFolder(), 'out.jsonl')];
    const job = await startHere(counterTo(path), { stateDir });
    fill(stateDir);
    await job.inputs.input.send('a');
    expect(await failureOf(job.done)).toMatchObject({ code: 'DISK_FULL' });
    expect(contentsOf(stateDir)).toEqual({});

    const again = await startHere(counterTo(path), { stateDir });
    await again.inputs.input.send('b');
    await again.stop();
    expect(readJsonLines(path)).toEqual(['b']);
  });

  test('fails a restart, and changes nothing', async () => {
    const [stateDir, path] = [newFolder(), join(newFolder(), 'out.jsonl')];
    const job = await startHere(counterTo(path), { stateDir });
    await job.inputs.input.send('a');
    await job.stop();
    const before = contentsOf(stateDir);
    fill(stateDir);
    const running = startHere(counterTo(path), { stateDir }).then((again) => again.stop());
    expect(await failureOf(running)).toMatchObject({ code: 'DISK_FULL' });
    makeRoom(stateDir);
    expect(contentsOf(stateDir)).toEqual(before);
  });
});

describe.skipIf(process.platform === 'win32')('a log that outgrows the limit on file sizes', () => {
  test.each([
    [0, 'heap'],
    [2, 'disk'],
  ])(
    'fails the job on %i threads, and all that was flushed restores, with the %s store',
    async (threads, store) => {
      const stateDir = newFolder();
      const options = { stateDir, threads, store };
      const cramped = startChild('counter.js', { options, commits: 1000 }, { maxFileBlocks: 32 });
      expect(await cramped.exited).toEqual(CLEAN_EXIT);
      const message = expect.stringMatching(/state-\d+\.log.*the disk is full/);
      expect(cramped.heard('failed')).toEqual([{ code: 'DISK_FULL', message }]);
      expect(namesIn(stateDir, /^lock|next$/)).toEqual([]);

      const flushed = cramped.heard('committed').at(-1);
      const roomy = startChild('counter.js', { options: { stateDir, threads: 0 }, from: 1e6 });
      expect(await roomy.exited).toEqual(CLEAN_EXIT);
      // Some of the hundred keys in flight may have had a commit of their own.
      expect(roomy.heard('restored')[0]).toBeGreaterThanOrEqual(flushed);
      expect(roomy.heard('restored')[0]).toBeLessThan(flushed + 100);
    },
  );

  test('is taken back whole if it was begun by the commit that failed', async () => {
    const options = { stateDir: newFolder(), threads: 0 };
    await startChild('counter.js', { options }).exited;
    const logs = () =>
      namesIn(options.stateDir, /\.log$/).map((name) => [name, contentsOf(options.stateDir)[name]]);
    const before = logs();
    const cramped = startChild('counter.js', { options, from: 100, keyLength: 5000 }, { maxFileBlocks: 4 });
    await cramped.exited;
    expect(cramped.heard('restored')).toEqual([100]);
    expect(cramped.heard('failed')).toMatchObject([{ code: 'DISK_FULL' }]);
    expect(logs()).toEqual(before);
  });
});
