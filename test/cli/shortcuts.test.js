import { expect, test } from 'vitest';
import { expand } from '../../src/cli/sql/shortcuts.ts';
import { open } from '../sql/database/open.js';

test("the prompt knows psql's commands that list and describe, and helps with the others", async () => {
  const { rows } = await open('CREATE TABLE t (a int); CREATE MATERIALIZED VIEW v AS TABLE t');
  expect((await rows(expand('\\d'))).map(([name]) => name)).toEqual(['t', 'v']);
  expect(await rows(expand('\\dt'))).toEqual([['t', 0n]]);
  expect(await rows(expand('\\d+ t;'))).toEqual([['a', 'integer', true, false]]);
  expect(['help', '\\?', '\\x', 'SELECT'].map(expand)).toEqual([undefined, undefined, undefined, 'SELECT']);
});
