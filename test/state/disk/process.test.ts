import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { expect, test } from 'vitest';
import { printed, runNode } from '../../package/run-node.js';
import { testFolder } from './folder.js';

const isWindows = process.platform === 'win32';

/** Runs a program of child.ts, which must end by itself, with its store still open, and leave no file. */
async function run(program: string, before: string[] = [], node?: string): Promise<unknown> {
  const outfile = join(testFolder(), 'child.mjs');
  const entryPoints = [fileURLToPath(new URL('child.ts', import.meta.url))];
  buildSync({ entryPoints, outfile, bundle: true, format: 'esm', platform: 'node' });
  const folder = testFolder();
  const result = await runNode([...before, outfile, program, folder], { node });
  expect(readdirSync(folder)).toEqual([]);
  return result;
}

test.each([
  ['keys', '80000 70000 10000'],
  ['slots', '50000 50000'],
  ['lists', '200 200'],
])('%s that outweigh the heap are changed in one epoch, listed and taken', async (program, counts) => {
  expect(await run(program, ['--max-old-space-size=20', '--max-semi-space-size=2'])).toEqual(printed(counts));
});

test.skipIf(isWindows)('few files are open, and none once the entries are gone', async () => {
  expect(await run('files')).toEqual(printed('true 0 0'));
});

test.skipIf(isWindows)('a worker that is terminated while it writes leaves no file open', async () => {
  expect(await run('terminate')).toEqual(printed('no leak'));
});

test.skipIf(isWindows)('a full disk is an error', async () => {
  const withSmallFiles = ['-c', 'ulimit -f 100 && exec "$@"', 'sh', process.execPath];
  expect(await run('full', withSmallFiles, 'sh')).toEqual(printed('DISK_FULL'));
});
