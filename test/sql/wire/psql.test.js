import { execFile, spawnSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { served } from './served.js';

const hasPsql = spawnSync('psql', ['--version']).status === 0;

/** Its output has a `|` between values. It is given none of this machine's PG… variables. */
function psql(port, script, password = '') {
  const args = [
    '-XAw',
    '-P',
    'footer=off',
    '-v',
    'ON_ERROR_STOP=1',
    '-h',
    '127.0.0.1',
    '-p',
    port,
    '-U',
    'ada',
    '-f',
    '-',
  ];
  const env = { PATH: process.env.PATH, LC_ALL: 'C', PGCLIENTENCODING: 'UTF8', PGPASSWORD: password };
  return new Promise((resolve) => {
    const child = execFile('psql', args, { env }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    );
    // It may have been turned away before it reads.
    child.stdin.on('error', () => {}).end(script);
  });
}

const SCHEMA = `
  CREATE TABLE flows (id int PRIMARY KEY, src varchar(10) NOT NULL DEFAULT 'a', bytes numeric(10, 2), twice int AS id * 2);
  CREATE VIEW large AS SELECT id FROM flows WHERE bytes > 30;
  CREATE MATERIALIZED VIEW totals AS SELECT src, sum(bytes) AS total FROM flows GROUP BY src;
  CREATE FUNCTION plus(a int, b int) RETURNS int LANGUAGE SQL AS 'SELECT a + b';`;

describe.skipIf(!hasPsql)('psql', () => {
  test('it runs a script, and describes what that has made', async () => {
    const script = String.raw`${SCHEMA}
      INSERT INTO flows (id, bytes) VALUES (1, 20), (2, 28);
      SELECT * FROM totals;
      \d
      \dt
      \dv
      \dm
      \d flows
      \d+ large
      \d+ totals
      \d flows_pkey
      \df
      \dn`;
    const { stdout, ...rest } = await psql((await served()).port, script);
    expect(rest).toEqual({ code: 0, stderr: '' });
    expect(stdout).toMatchInlineSnapshot(`
      "CREATE TABLE
      CREATE VIEW
      CREATE MATERIALIZED VIEW
      CREATE FUNCTION
      INSERT 0 2
      src|total
      a|48.00
      List of relations
      Schema|Name|Type|Owner
      public|flows|table|ada
      public|large|view|ada
      public|totals|materialized view|ada
      List of relations
      Schema|Name|Type|Owner
      public|flows|table|ada
      List of relations
      Schema|Name|Type|Owner
      public|large|view|ada
      List of relations
      Schema|Name|Type|Owner
      public|totals|materialized view|ada
      Table "public.flows"
      Column|Type|Collation|Nullable|Default
      id|integer||not null|
      src|character varying(10)||not null|'a'
      bytes|numeric(10,2)|||
      twice|integer|||generated always as (id * 2) stored
      Indexes:
          "flows_pkey" PRIMARY KEY, btree (id)
      View "public.large"
      Column|Type|Collation|Nullable|Default|Storage|Description
      id|integer||||plain|
      View definition:
       SELECT id FROM flows WHERE bytes > 30;
      Materialized view "public.totals"
      Column|Type|Collation|Nullable|Default|Storage|Compression|Stats target|Description
      src|character varying||||extended|||
      total|numeric||||extended|||
      View definition:
       SELECT src, sum(bytes) AS total FROM flows GROUP BY src;
      Access method: heap
      Index "public.flows_pkey"
      Column|Type|Key?|Definition
      id|integer|yes|id
      primary key, btree, for table "public.flows"
      List of functions
      Schema|Name|Result data type|Argument data types|Type
      public|plus|integer|a integer, b integer|func
      List of schemas
      Name|Owner
      public|ada
      "
    `);
  });

  test('its other commands work too, and show the options of a source', async () => {
    const { port, db } = await served();
    await db.query(SCHEMA);
    await db.query(
      `CREATE SOURCE logs (name varchar) WITH (connector = 'file', path = 'package.json') FORMAT PLAIN ENCODE JSON`,
    );
    const commands = [
      'd+ flows',
      'd+ totals',
      'd logs',
      'l+',
      'd+',
      'df+',
      'dn+',
      'di',
      'du',
      'dT',
      'dp',
      'dx',
      'sv large',
      'sf plus',
      'd pg_am',
    ];
    const script = ['a', 'pset footer on', ...commands].map((command) => `\\${command}\n`).join('');
    const { stdout, ...rest } = await psql(port, script);
    expect(rest).toEqual({ code: 0, stderr: '' });
    for (const part of [
      '"flows_pkey" PRIMARY KEY, btree (id)',
      'View definition:\n SELECT src, sum(bytes) AS total FROM flows GROUP BY src;',
      'Server: file\nFDW options: (',
      'CREATE OR REPLACE VIEW public.large AS\n SELECT id FROM flows WHERE bytes > 30',
      'View "pg_catalog.pg_am"',
    ]) {
      expect(stdout).toContain(part);
    }
    expect(stdout).toMatch(/millrace +\| ada +\| UTF8/);
  });

  test('it points at the place of an error', async () => {
    const { code, stderr } = await psql((await served()).port, "SELECT 'é', nope;");
    expect(code).toBe(3);
    expect(stderr).toContain(`LINE 1: SELECT 'é', nope;\n${' '.repeat(20)}^`);
  });

  // SASLprep changes the first. It forbids the second, which libpq then uses as it is.
  test.for(['ｓe\u00ADcret', 'ｓecret\u0007'])(
    'it gets in with the password %j, and with no other',
    async (password) => {
      const { port } = await served({ password });
      expect(await psql(port, 'SELECT current_user', password)).toEqual({
        code: 0,
        stdout: 'current_user\nada\n',
        stderr: '',
      });
      expect((await psql(port, 'SELECT 1', 'wrong')).stderr).toContain('password authentication failed');
    },
  );
});
