import { database } from 'millrace/sql';
import { afterAll, beforeAll, expect, test } from 'vitest';

let db;
const rowsOf = async (text, values) => (await db.query(text, values)).rows.map(Object.values);

beforeAll(async () => {
  db = await database({ threads: 0 });
  await db.query(`
    CREATE TABLE "Odd name" (a int, b varchar(5)[], c numeric(7, -2) DEFAULT 100, d timestamptz(3), PRIMARY KEY (c, a));
    CREATE TABLE t (a bigint);
    CREATE MATERIALIZED VIEW m AS SELECT count(*) FROM t;
    CREATE VIEW names AS SELECT tablename, current_user AS who FROM pg_tables`);
});
afterAll(() => db.close());

test('columns have their types, modifiers and defaults', async () => {
  const attributes = `SELECT format_type(atttypid, atttypmod), attnotnull FROM pg_attribute
    WHERE attrelid = $1::regclass ORDER BY attnum`;
  expect(await rowsOf(attributes, ['public."Odd name"'])).toEqual([
    ['integer', true],
    ['character varying(5)[]', false],
    ['numeric(7,-2)', true],
    ['timestamp(3) with time zone', false],
  ]);
  const columns = `SELECT column_name, data_type, udt_name, is_nullable, column_default, numeric_precision
    FROM information_schema.columns WHERE table_name = 'Odd name' AND ordinal_position IN (2, 3) ORDER BY 1`;
  expect(await rowsOf(columns)).toEqual([
    ['b', 'ARRAY', '_varchar', 'YES', null, null],
    ['c', 'numeric', 'numeric', 'NO', '100', 7],
  ]);
});

test.for([
  ["'T'::regclass", 't'],
  ["'information_schema.tables'::regclass::text", 'information_schema.tables'],
  ['(SELECT conrelid::regclass FROM pg_constraint)', '"Odd name"'],
  ['(SELECT pg_get_constraintdef(oid) FROM pg_constraint)', 'PRIMARY KEY (c, a)'],
  ["(SELECT relname FROM pg_class WHERE oid IN ('m'::regclass))", 'm'],
  ["'int4[]'::regtype", 'integer[]'],
  ["'double precision'::regtype::int", 701],
  ['2200::regnamespace', 'public'],
  ['7::regclass', '7'],
  ['NULL::regclass', null],
  ["to_regclass('nope')", null],
  ["pg_get_viewdef('m'::regclass)", ' SELECT count(*) FROM t;'],
  ["pg_get_viewdef('m', true)", ' SELECT count(*) FROM t;'],
  ['format_type(25, NULL)', 'text'],
  ['pg_size_pretty(10240)', '10 kB'],
  ["current_schema || '.' || current_database()", 'public.millrace'],
  ["current_setting('TimeZone')", 'UTC'],
  ["(SELECT table_type FROM information_schema.tables WHERE table_name = 'm')", 'MATERIALIZED VIEW'],
])('%s is %j', async ([expression, value]) => {
  expect(await rowsOf(`SELECT ${expression}`)).toEqual([[value]]);
});

test('every system relation can be read, and has the columns that pg_class counts', async () => {
  const all = await rowsOf(
    "SELECT oid::regclass, relnatts FROM pg_class WHERE relnamespace <> 'public'::regnamespace",
  );
  expect(all.length).toBeGreaterThan(30);
  for (const [name, count] of all)
    expect((await db.query(`SELECT * FROM ${name}`)).columns).toHaveLength(count);
});

test('a plain view on the catalogs is current', async () => {
  await db.query('CREATE TABLE later (a int)');
  expect(await rowsOf('TABLE names')).toContainEqual(['later', 'millrace']);
  await db.query('DROP TABLE later');
  expect(await rowsOf('TABLE names')).toHaveLength(2);
});

test("a user's relation hides a system one, unless the schema is named", async () => {
  await db.query('CREATE VIEW pg_am AS SELECT 1');
  expect(
    await rowsOf('SELECT (SELECT count(*) FROM pg_am), (SELECT count(*) FROM pg_catalog.pg_am) AS b'),
  ).toEqual([[1n, 2n]]);
});

test.for([
  [
    'CREATE MATERIALIZED VIEW x AS SELECT relname FROM pg_class',
    '0A000',
    'pg_catalog.pg_class in a materialized view',
  ],
  ['CREATE MATERIALIZED VIEW x AS TABLE names', '0A000', 'pg_catalog.pg_tables in a materialized view'],
  ['CREATE MATERIALIZED VIEW x AS SELECT a::regclass FROM t', '0A000', 'regclass in a materialized view'],
  ['CREATE TABLE x (a varchar DEFAULT current_user)', '0A000', 'current_user() in a table'],
  ["SELECT 'nope'::regclass", '42P01', 'relation "nope" does not exist'],
  ['SELECT format_type(1)', '42883', 'format_type'],
  ['DELETE FROM pg_catalog.pg_class', '3F000', 'pg_catalog'],
])('%s is refused', async ([text, sqlState, words]) => {
  await expect(db.query(text)).rejects.toMatchObject({ sqlState, reason: expect.stringContaining(words) });
});
