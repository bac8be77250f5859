import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { database } from 'millrace/sql';
import { expect, test } from 'vitest';
import { runScript } from '../../package/project.js';
import { newFolder } from './folders.js';

const functions = new URL('./fixtures/dying.js', import.meta.url);
const TOTALS = 'SELECT count(*)::int AS keys, sum(n)::int AS n FROM counts';

test('writes count once when a worker dies, and go on from a stateDir on other threads', async () => {
  const folder = newFolder();
  const stateDir = join(folder, 'state');
  let db = await database({ threads: 2, stateDir, functions });
  await db.query(`
    CREATE TABLE t (k int, marker text);
    INSERT INTO t SELECT i % 100, '' FROM generate_series(1, 10000) i;
    CREATE MATERIALIZED VIEW counts AS SELECT k, sum(die_once(marker)) AS n FROM t GROUP BY k`);
  const markers = ['', '', join(folder, 'died'), '', ''];
  await Promise.all(markers.map((marker, k) => db.query('INSERT INTO t VALUES ($1, $2)', [k, marker])));
  expect((await db.query(TOTALS)).rows).toEqual([{ keys: 100, n: 10_005 }]);
  await db.close();

  db = await database({ threads: 1, stateDir, functions });
  await db.query('DELETE FROM t WHERE k >= 50');
  expect((await db.query(TOTALS)).rows).toEqual([{ keys: 50, n: 5005 }]);

  await expect(db.query('CREATE MATERIALIZED VIEW v AS SELECT die(marker) FROM t')).rejects.toThrow('died');
  await db.query("INSERT INTO t VALUES (1, '')");
  expect((await db.query(TOTALS)).rows).toEqual([{ keys: 50, n: 5006 }]);
  await expect(db.query('SELECT * FROM v')).rejects.toThrow('does not exist');
  await db.close();
});

test('views come and go while writes and a followed file flow, with functions from TypeScript', async () => {
  const path = join(newFolder(), 'in.jsonl');
  writeFileSync(path, '');
  const db = await database({ threads: 1, functions: new URL('./fixtures/typed.ts', import.meta.url) });
  await db.query(`
    CREATE TABLE t (n int);
    CREATE SOURCE s (n int) WITH (connector = 'file', path = '${path}', follow = 'true') FORMAT PLAIN ENCODE JSON;
    CREATE MATERIALIZED VIEW total AS
      SELECT sum(twice(n))::int AS n FROM (SELECT n FROM s UNION ALL SELECT n FROM t) u`);
  for (let round = 0; round < 5; round++) {
    appendFileSync(path, '{"n":1}\n'.repeat(1000));
    await Promise.all([
      db.query('INSERT INTO t VALUES (100)'),
      db.query(
        'DROP MATERIALIZED VIEW IF EXISTS copied; CREATE MATERIALIZED VIEW copied AS SELECT n FROM total',
      ),
      db.query('INSERT INTO t VALUES (100)'),
    ]);
  }
  for await (const { row } of db.subscribe('copied')) if (row.n >= 12_000) break;
  expect((await db.query('SELECT * FROM total UNION ALL SELECT * FROM copied')).rows).toEqual([
    { n: 12_000 },
    { n: 12_000 },
  ]);
  await db.close();
});

test('a process ends once its database is closed', async () => {
  const script = `
    import { database } from 'millrace/sql';
    const db = await database({ threads: 1, stateDir: process.argv[2] });
    await db.query('CREATE TABLE t (n int); CREATE MATERIALIZED VIEW v AS SELECT max(n) FROM t; INSERT INTO t VALUES (4)');
    console.log((await db.query('SELECT * FROM v')).rows[0].max);
    await db.close();`;
  expect(await runScript(script, newFolder())).toMatchObject({ code: 0, stdout: '4\n' });
});
