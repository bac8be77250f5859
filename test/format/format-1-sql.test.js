// Every release must pass this test as it is. If it fails, fix the code or add a migration, never the fixture.
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { database } from 'millrace/sql';
import { expect, onTestFinished, test } from 'vitest';
import { FIRST_RUN, RELATIONS, SECOND_RUN } from './program-1-sql.js';

async function finish(script, options) {
  const db = await database(options);
  onTestFinished(() => db.close());
  await db.query(script);
  const result = {};
  for (const name of RELATIONS) {
    const { columns } = await db.query(`TABLE ${name}`);
    result[name] = (await db.query(`TABLE ${name} ORDER BY ${columns.map((_, i) => i + 1)}`)).rows;
  }
  await db.close();
  return result;
}

test('a database of format 1 goes on to the rows of one that never stopped', async () => {
  const stateDir = mkdtempSync(join(tmpdir(), 'millrace-format-'));
  onTestFinished(() => rmSync(stateDir, { recursive: true }));
  cpSync(join(import.meta.dirname, 'format-1-sql'), stateDir, { recursive: true });
  const actual = await finish(SECOND_RUN, { threads: 2, stateDir });
  expect(actual).toStrictEqual(await finish(`${FIRST_RUN}; ${SECOND_RUN}`, { threads: 0 }));
  for (const rows of Object.values(actual)) expect(rows.length).toBeGreaterThan(0);
});
