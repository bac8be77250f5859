import { existsSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { withFiles } from './in-folder.js';

/** Its name would be a glob, if it were not escaped. */
const ALLOWED = 'data [1]';

async function client(hasFolder) {
  const { db, folder } = await withFiles({ [`${ALLOWED}/in/a.csv`]: 'a\n1\n', 'private/b.csv': 'a\n2\n' });
  const allowed = join(folder, ALLOWED);
  const { port } = await db.serve({ port: 0, ...(hasFolder && { files: allowed }) });
  const connection = new pg.Client({ host: '127.0.0.1', port, user: 'ada', ssl: false });
  await connection.connect();
  onTestFinished(() => connection.end());
  const query = (text) => connection.query(text).catch((error) => error);
  const codes = async (path) => [
    (await query(`SELECT * FROM '${path}'`)).code,
    (await query(`CREATE SOURCE s (a int) WITH (connector = 'file', path = '${path}', follow = 'true')`))
      .code,
  ];
  const sink = (path) => query(`CREATE SINK k AS SELECT 1 AS a WITH (connector = 'file', path = '${path}')`);
  return { db, folder, allowed, query, codes, sink };
}

test('a client with no folder can use no file', async () => {
  const { allowed, codes, sink } = await client(false);
  expect(await codes(join(allowed, 'in/a.csv'))).toEqual(['42501', '42501']);
  expect((await sink(join(allowed, 'out.csv'))).code).toBe('42501');
});

test('paths are relative to the folder, and none leads out of it', async () => {
  const { folder, allowed, query, codes, sink } = await client(true);
  expect((await query("SELECT * FROM '**/*.csv'")).rows).toEqual([{ a: '1' }]);
  symlinkSync(join(folder, 'private'), join(allowed, 'door'));
  symlinkSync(join(folder, 'private/b.csv'), join(allowed, 'in/link.csv'));
  symlinkSync(join(folder, 'private/later.csv'), join(allowed, 'later.csv'));
  const outside = join(folder, 'private/b.csv');
  const paths = [
    '../private/b.csv',
    outside,
    `file://${outside}`,
    'door/b.csv',
    'door/absent.csv',
    'later.csv',
  ];
  for (const path of [...paths, '{..,in}/private/*.csv', 'in/*.csv', 'door/*.csv']) {
    expect(await codes(path), path).toEqual(['42501', '42501']);
  }
  for (const path of paths) expect((await sink(path)).code, path).toBe('42501');
  await sink('out/k.csv');
  expect(existsSync(join(allowed, 'out/k.csv'))).toBe(true);
});

test('a link that a glob matches only later is not read', async () => {
  const { folder, allowed, query } = await client(true);
  await query("CREATE SOURCE s (a int) WITH (connector = 'file', path = 'in/*.csv')");
  symlinkSync(join(folder, 'private/b.csv'), join(allowed, 'in/link.csv'));
  expect((await query('TABLE s')).code).toBe('42501');
  expect((await query('CREATE MATERIALIZED VIEW v AS TABLE s')).code).toBe('42501');
  rmSync(join(allowed, 'in/link.csv'));
  expect((await query('TABLE s')).rows).toEqual([{ a: 1 }]);
});
