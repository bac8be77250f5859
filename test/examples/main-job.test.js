import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project, ROOT } from '../package/project.js';

const MAIN_JOB = join(ROOT, 'examples/main-job.js');
const event = (time, key, amount, type = 'purchase') => `${JSON.stringify({ time, key, amount, type })}\n`;

test('the main job runs on generated events, prints plain progress in a pipe, and leaves no file', async () => {
  const { run, folder } = project({ 'temp/keep': '' });
  const temp = join(folder, 'temp');
  const { code, stdout, stderr } = await run([MAIN_JOB], { env: { TMPDIR: temp, TEMP: temp } });
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  expect(stdout).toContain(temp);
  expect(stdout).toContain('\n100%  2,000,000 events\n');
  expect(stdout).toContain('\n2,000,000 events read, 1,800,000 counted, 0 late');
  expect(stdout).not.toContain('\r');
  expect(readdirSync(temp)).toEqual(['keep']);
});

test('the main job sums a given file by key and window, without test events and late ones', async () => {
  const events = [
    event(1000, 'ada', 5),
    event(2000, 'ada', 100, 'test'),
    event(10_400, 'bob', 3),
    event(9000, 'ada', 7),
    event(10_500, 'bob', 1),
    event(9999, 'ada', 1000),
  ];
  const { stdout } = await project({ 'in.jsonl': events.join('') }).run([MAIN_JOB, 'in.jsonl']);
  expect(stdout).toContain('6 events read, 4 counted, 1 late: 2 rows');
  expect(stdout).toMatch(/00:00:00.000Z +ada +2 +12\n.*00:00:10.000Z +bob +2 +4\n$/);
});

test('on a terminal the main job draws a bar', async () => {
  const { run } = project({ 'in.jsonl': event(0, 'ada', 1), 'terminal.cjs': 'process.stdout.isTTY = true;' });
  expect((await run(['--require', './terminal.cjs', MAIN_JOB, 'in.jsonl'])).stdout).toMatch(/\r█+ 100%/);
});

test.for([
  ['a missing file', {}, /in\.jsonl/],
  ['a line that is not JSON', { 'in.jsonl': `${event(0, 'ada', 1)}{oops\n` }, /in\.jsonl:2: .*\{oops/],
  ['a line without a time', { 'in.jsonl': '{"key":"ada"}\n' }, /in\.jsonl:1: .*a time must be/],
])('the main job reports %s in one line', async ([, files, pattern]) => {
  const { code, stderr } = await project(files).run([MAIN_JOB, 'in.jsonl']);
  expect(code).toBe(1);
  expect(stderr).toMatch(/^error: .*\n$/);
  expect(stderr).toMatch(pattern);
});
