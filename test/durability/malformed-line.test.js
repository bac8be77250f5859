import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { newFolder } from './fixtures/folders.js';
import { totalOfFile } from './fixtures/pipelines.js';
import { failureOf, range } from './fixtures/runs.js';

test('one malformed line among a million is named, and a run that skips it counts each other line once', async () => {
  const path = join(newFolder(), 'million.jsonl');
  const [line, text] = [765_432, '{"n": oops}'];
  const lineAt = (i) => (i + 1 === line ? text : `{"n":${i + 1}}`);
  writeFileSync(path, range(1_000_000).map(lineAt).join('\n'));
  const options = { stateDir: newFolder(), threads: 2 };

  for (const _ of ['first', 'again']) {
    const error = await failureOf(totalOfFile.collect({ path }, options));
    expect(error).toMatchObject({ code: 'BAD_RECORD', record: text, position: { file: path, line } });
    expect(error.message).toContain(`million.jsonl:${line}`);
    expect(error.message).toContain(text);
  }

  const { total, deadLetters } = await totalOfFile.collect({ path }, { ...options, onError: 'skip' });
  expect(total).toEqual([{ key: 'all', n: 999_999, total: 500_000_500_000 - line }]);
  expect(deadLetters).toMatchObject([{ record: text, position: { file: path, line } }]);
});
