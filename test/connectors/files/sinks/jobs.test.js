import { expect, test } from 'vitest';
import { failure, scratchFolder } from '../driver.js';
import { outputFolder } from './driver.js';
import { copying, logging } from './pipelines.js';

const { folder: scratch, write } = scratchFolder();

test('the files are the same on any number of threads, and a record that can’t be written has its line', async () => {
  const rows = Array.from(
    { length: 20_000 },
    (_, i) => `${JSON.stringify({ at: 1.7e12 + 1000 * i, n: i - 7 })}\n`,
  );
  const from = write('rows.jsonl', rows.join(''));
  const results = [];
  for (const threads of [0, 2]) {
    const { folder, files } = outputFolder(scratch);
    await (await copying.start({ from, folder }, { threads, onError: 'skip' })).done;
    results.push(files());
  }
  expect(results[1]).toEqual(results[0]);
  const { 'bad.jsonl': bad, ...rolled } = results[0];
  expect(bad).toBe('[8,"BAD_RECORD"]\n');
  expect(Object.values(rolled).flatMap((text) => text.trim().split('\n').slice(1))).toHaveLength(19_999);
});

test.for(['exactly-once', 'at-least-once'])(
  'with %s, a job goes on in its file after a stop, and a new job is refused it',
  async (delivery) => {
    const { at, files } = outputFolder(scratch);
    const params = { path: at('a.jsonl') };
    const stateDir = outputFolder(scratch).folder;
    for (const n of [1, 2]) {
      const job = await logging.start(params, { threads: 0, stateDir, delivery });
      await job.inputs.events.send(n);
      await job.stop();
    }
    await expect(logging.start(params, { threads: 0, delivery })).rejects.toThrow(
      failure('FILE_EXISTS', /a\.jsonl/),
    );
    expect(files()).toEqual({ 'a.jsonl': '1\n2\n' });
  },
);
