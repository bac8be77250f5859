import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { describe, expect, onTestFinished, test } from 'vitest';
import { cancelRequest, int32, rawClient } from './raw-client.js';
import { served } from './served.js';

const connected = async (options) => (await served(options)).connect();

test('a value of every type goes into a table as a parameter, and comes back', async () => {
  const client = await connected();
  const samples = {
    boolean: true,
    smallint: -5,
    integer: 2_147_483_647,
    bigint: '9223372036854775807',
    real: 1.5,
    'double precision': 0.1,
    numeric: '12345678901234567890.10',
    varchar: "it's né 😀",
    date: new Date(2024, 1, 29),
    timestamp: new Date(2024, 1, 29, 1, 2, 3, 4),
    timestamptz: new Date('2024-02-29T01:02:03.004Z'),
    interval: '1 mon 2 days 00:00:03',
    jsonb: { a: [1, null] },
    'int[]': [1, null, 3],
    'text[]': ['a,b', '"', ''],
  };
  const types = Object.keys(samples);
  await client.query(`CREATE TABLE t (${types.map((type) => `"${type}" ${type}`)})`);
  const insert = `INSERT INTO t VALUES (${types.map((_, i) => `$${i + 1}`)})`;
  expect(await client.query(insert, Object.values(samples))).toMatchObject({
    command: 'INSERT',
    rowCount: 1,
  });
  await client.query(insert, Array(types.length).fill(null));
  const { rows } = await client.query('SELECT * FROM t ORDER BY 1');
  expect(rows).toEqual([
    { ...samples, interval: { months: 1, days: 2, seconds: 3 } },
    Object.fromEntries(types.map((type) => [type, null])),
  ]);
});

test('a prepared statement sees a view change, and a result can be read in pages', async () => {
  const client = await connected();
  await client.query(`CREATE TABLE flows (src int, bytes int);
    CREATE MATERIALIZED VIEW totals AS SELECT src, sum(bytes)::int AS total FROM flows GROUP BY src`);
  for (const total of [10, 20]) {
    await client.query({ name: 'add', text: 'INSERT INTO flows VALUES ($1, $2)', values: [1, 10] });
    const read = { name: 'read', text: 'SELECT total FROM totals WHERE src = $1', values: [1] };
    expect((await client.query(read)).rows).toEqual([{ total }]);
  }
  expect((await client.query({ text: 'SELECT * FROM generate_series(1, 25)', rows: 10 })).rows).toHaveLength(
    25,
  );
});

test('a prepared statement whose columns have changed is refused, and writes nothing', async () => {
  const client = await connected();
  const statements = [
    { name: 'read', text: 'SELECT * FROM t' },
    { name: 'write', text: 'INSERT INTO t VALUES (1) RETURNING *' },
  ];
  await client.query('CREATE TABLE t (a int)');
  for (const statement of statements) await client.query(statement);
  await client.query('DROP TABLE t; CREATE TABLE t (a numeric)');
  for (const statement of statements)
    await expect(client.query(statement)).rejects.toMatchObject({ code: '0A000' });
  expect((await client.query('SELECT * FROM t')).rows).toEqual([]);
});

test.for([[[]], [[1]]])(
  'an error has its state, its hint and its place in characters (values: %j)',
  async ([values]) => {
    const client = await connected();
    await client.query('CREATE TABLE t (price int)');
    await expect(client.query("SELECT '😀', prise FROM t", values)).rejects.toMatchObject({
      severity: 'ERROR',
      code: '42703',
      message: expect.stringMatching(/^column "prise"[^\n]*$/),
      hint: expect.stringContaining('price'),
      position: '13',
    });
  },
);

test('notices reach the client', async () => {
  const client = await connected();
  const notices = [];
  client.on('notice', ({ message }) => notices.push(message));
  await client.query('CREATE TABLE t (a int); CREATE TABLE IF NOT EXISTS t (a int)');
  expect(notices).toEqual(['relation "t" already exists']);
});

test('the connections of a pool write at once', async () => {
  const pool = new pg.Pool({ ...(await served()).config, max: 5 });
  const ends = [];
  pool.on('connect', (client) => ends.push(once(client, 'end')));
  await pool.query('CREATE TABLE t (a int PRIMARY KEY)');
  await Promise.all(Array.from({ length: 40 }, (_, i) => pool.query('INSERT INTO t VALUES ($1)', [i])));
  expect((await pool.query('SELECT count(*) FROM t')).rows).toEqual([{ count: '40' }]);
  await pool.end();
  expect(await Promise.all(ends)).toHaveLength(5);
});

test('a query can be cancelled, and the next one runs', async () => {
  const { connect, port } = await served();
  const client = await connect();
  const key = Buffer.concat([int32(client.processID), int32(client.secretKey)]);
  let error;
  client.query('SELECT count(*) FROM generate_series(1, $1::bigint)', [1e12]).catch((thrown) => {
    error = thrown;
  });
  // A request that comes before the query has started does nothing.
  while (!error) await (await rawClient(port)).ask(cancelRequest(key));
  expect(error).toMatchObject({ code: '57014' });
  expect((await client.query('SELECT 1 AS a')).rows).toEqual([{ a: 1 }]);
});

test.for(['secret', 'ｐäss\u00A0wo\u00ADrd'])('only the password %j lets a client in', async (password) => {
  const { connect } = await served({ password });
  expect((await (await connect({ password })).query('SELECT 1 AS a')).rows).toEqual([{ a: 1 }]);
  await expect(connect({ password: `${password}!` })).rejects.toMatchObject({
    severity: 'FATAL',
    code: '28P01',
  });
});

describe('files', () => {
  function folders() {
    const outside = mkdtempSync(join(tmpdir(), 'millrace-wire-'));
    onTestFinished(() => rmSync(outside, { recursive: true }));
    const inside = join(outside, 'data');
    mkdirSync(inside);
    writeFileSync(join(inside, 'open.jsonl'), '{"a":"open"}\n');
    writeFileSync(join(outside, 'private.jsonl'), '{"a":"private"}\n');
    return { outside, inside };
  }
  const json = (path) => `WITH (connector = 'file', path = '${path}') FORMAT PLAIN ENCODE JSON`;
  const uses = (path) => [
    `SELECT * FROM '${path}'`,
    `CREATE SOURCE s (a varchar) ${json(path)}`,
    `CREATE SINK k AS SELECT 1 AS a ${json(`${path}.out`)}`,
  ];

  test('with no directory a client can use none', async () => {
    const client = await connected();
    for (const text of uses(join(folders().inside, 'open.jsonl'))) {
      await expect(client.query(text), text).rejects.toMatchObject({ code: '42501' });
    }
  });

  test('with one it can use those under it, and no other', async () => {
    const { outside, inside } = folders();
    symlinkSync(outside, join(inside, 'link'));
    const client = await connected({ files: inside });
    expect((await client.query("SELECT * FROM 'open.jsonl'")).rows).toEqual([{ a: 'open' }]);
    for (const text of [join(outside, 'private.jsonl'), '../private.jsonl', 'link/private.jsonl'].flatMap(
      uses,
    )) {
      await expect(client.query(text), text).rejects.toMatchObject({ code: '42501' });
    }
    expect(existsSync(join(outside, 'private.jsonl.out'))).toBe(false);
  });
});
