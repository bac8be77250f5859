import { describe, expect, test } from 'vitest';
import { open } from './open.js';

const ITEMS = `
  CREATE TABLE items (id int PRIMARY KEY, name varchar(5) NOT NULL DEFAULT 'none', price numeric(6, 2), twice AS id * 2);
  CREATE MATERIALIZED VIEW summary AS SELECT count(*)::int AS n, sum(price) AS total FROM items;
  INSERT INTO items (id, name, price) VALUES (1, 'pen', 1.005), (2, 'ink', 10)`;

describe('INSERT', () => {
  test('fills in defaults and generated columns, and fits values to their types', async () => {
    const { rows } = await open(ITEMS);
    expect(
      await rows("INSERT INTO items VALUES ('3', DEFAULT, (SELECT max(id) FROM items)) RETURNING *"),
    ).toEqual([[3, 'none', '2.00', 6]]);
    expect(
      await rows(
        "INSERT INTO items (price, id) SELECT '7', id + 10 FROM items WHERE id = $1 RETURNING twice",
        [1],
      ),
    ).toEqual([[22]]);
    expect(await rows('TABLE summary')).toEqual([[4, '20.01']]);
  });

  test('settles a conflict as its clause, or its table, says', async () => {
    const { db, rows } = await open(ITEMS);
    expect(
      (await db.query("INSERT INTO items VALUES (1, 'x'), (3, 'y'), (3, 'z') ON CONFLICT DO NOTHING")).count,
    ).toBe(1);
    await db.query(`INSERT INTO items VALUES (1, 'x', 5), (2, 'x', 5) ON CONFLICT (id)
      DO UPDATE SET price = items.price + excluded.price WHERE items.price < 5`);
    expect(await rows('SELECT id, name, price FROM items ORDER BY id')).toEqual([
      [1, 'pen', '6.01'],
      [2, 'ink', '10.00'],
      [3, 'y', null],
    ]);
    await db.query('CREATE TABLE newest (k int PRIMARY KEY, v int) ON CONFLICT OVERWRITE');
    await db.query('INSERT INTO newest VALUES (1, 1); INSERT INTO newest VALUES (1, 2), (1, 3)');
    expect(await rows('TABLE newest')).toEqual([[1, 3]]);
  });

  test('leaves out the rows below the watermark, and says so', async () => {
    const { db, rows } = await open('CREATE TABLE t (n int, WATERMARK FOR n AS n - 5) APPEND ONLY');
    const warnings = [];
    db.on('warning', ({ code }) => warnings.push(code));
    await db.query('INSERT INTO t VALUES (20), (1)');
    expect((await db.query('INSERT INTO t VALUES (14), (15)')).count).toBe(1);
    expect(await rows('SELECT n FROM t ORDER BY n')).toEqual([[1], [15], [20]]);
    expect(warnings).toEqual(['LATE']);
  });
});

describe('UPDATE and DELETE', () => {
  test('keys may change places, and generated columns follow', async () => {
    const { db, rows } = await open(ITEMS);
    await db.query('UPDATE items SET id = 3 - id, name = DEFAULT');
    expect(await rows('TABLE items ORDER BY id')).toEqual([
      [1, 'none', '10.00', 2],
      [2, 'none', '1.01', 4],
    ]);
  });

  test('a row that has several matches in FROM or USING changes once, and equal rows each do', async () => {
    const { db, rows } = await open(`CREATE TABLE t (k int, v int); CREATE TABLE u (k int);
      INSERT INTO t VALUES (1, 0), (1, 0), (2, 0); INSERT INTO u VALUES (1), (1), (1)`);
    expect((await db.query('UPDATE t SET v = t.v + u.k, k = $1 FROM u WHERE u.k = t.k', [1])).count).toBe(2);
    expect(await rows('DELETE FROM t AS gone USING u WHERE u.k = gone.k RETURNING gone.v')).toEqual([
      [1],
      [1],
    ]);
    expect(await rows('TABLE t')).toEqual([[2, 0]]);
    await db.query('TRUNCATE t, u');
    expect(await rows('SELECT k FROM t UNION ALL TABLE u')).toEqual([]);
  });
});

test.for([
  ['INSERT INTO items (id) VALUES (3), (1)', '23505'],
  ['INSERT INTO items (id) VALUES (3), (3)', '23505'],
  ['INSERT INTO items (id) VALUES (3), (NULL)', '23502'],
  ["INSERT INTO items VALUES (3, 'too long')", '22001'],
  ['INSERT INTO items (id, twice) VALUES (3, 6)', '428C9'],
  ['INSERT INTO items (id) VALUES (3, 4)', '42601'],
  ['INSERT INTO items (id) SELECT 10 / (5 - i) + 10 FROM generate_series(1, 9) i', '22012'],
  ['INSERT INTO items (id) VALUES (3) RETURNING 1 / (id - 3)', '22012'],
  ['INSERT INTO items (id) VALUES (1), (1) ON CONFLICT (id) DO UPDATE SET price = 0', '21000'],
  ['INSERT INTO summary VALUES (1)', '42809'],
  ['UPDATE items SET id = 7', '23505'],
  ['UPDATE items SET price = price * 1000', '22003'],
  ['UPDATE items SET prise = 1', '42703'],
  ['DELETE FROM items WHERE 1 / (id - 2) < 0', '22012'],
  ['DROP TABLE items', '2BP01'],
  ['DROP MATERIALIZED VIEW summary, missing', '42P01'],
  ['CREATE MATERIALIZED VIEW summary AS SELECT 1', '42P07'],
  ['CREATE MATERIALIZED VIEW other AS SELECT id, id FROM items', '42701'],
  ['CREATE TABLE other (t timestamp, WATERMARK FOR t AS t)', '42P16'],
  ["CREATE FUNCTION other(a int) RETURNS int LANGUAGE SQL AS 'SELECT b'", '42703'],
  ['BEGIN', '0A000'],
])('%s fails with %s, and changes nothing', async ([text, sqlState]) => {
  const { rows, failure } = await open(ITEMS);
  const everything = () =>
    Promise.all(
      ['TABLE items', 'TABLE summary', 'SHOW TABLES', 'SHOW MATERIALIZED VIEWS', 'SHOW FUNCTIONS'].map(
        (each) => rows(each),
      ),
    );
  const before = await everything();
  expect(await failure(text)).toMatchObject({ code: 'SQL', sqlState });
  expect(await everything()).toEqual(before);
});

test.for([0, 2])('statements that run at once act as if in turn, on %i threads', async (threads) => {
  const { db, rows, failure } = await open(
    `CREATE TABLE t (k int PRIMARY KEY, v int); INSERT INTO t VALUES (-1, 0);
     CREATE MATERIALIZED VIEW total AS SELECT sum(v) AS v FROM t;
     CREATE MATERIALIZED VIEW doubled AS SELECT 2 * v AS v FROM total`,
    { threads },
  );
  const [inserts, others] = [[], []];
  const agreement = 'SELECT (SELECT sum(v) FROM t) = a.v AND b.v = 2 * a.v FROM total a, doubled b';
  for (let i = 0; i < 100; i++) {
    inserts.push(failure('INSERT INTO t VALUES ($1, 1)', [i >> 1]));
    if (i % 5 === 0) others.push(db.query('UPDATE t SET v = v + 1 WHERE k = -1'));
    if (i === 51) others.push(db.query('CREATE MATERIALIZED VIEW late AS SELECT sum(v) AS v FROM t'));
  }
  for (const insert of inserts) {
    await insert;
    expect(await rows(agreement)).toEqual([[true]]);
  }
  await Promise.all(others);
  expect((await Promise.all(inserts)).map((error) => error?.sqlState)).toEqual(
    inserts.map((_, i) => (i % 2 ? '23505' : undefined)),
  );
  expect(await rows('SELECT * FROM total UNION ALL TABLE late')).toEqual([[70n], [70n]]);
});
