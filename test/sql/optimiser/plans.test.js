/** The shapes that make a view cheap to keep. That plans give the right rows is for the differential test to show. */
import { describe, expect, test } from 'vitest';
import { planned } from './planned.js';

const { plan, viewPlan, rows } = planned(`
  CREATE TABLE a (id int PRIMARY KEY, k int, v int, s varchar);
  CREATE TABLE b (id int PRIMARY KEY, k int, w int);
  CREATE TABLE log (n int) APPEND ONLY;
  INSERT INTO a VALUES (1, 1, 0, 'x'), (2, 2, 5, '7'), (3, NULL, NULL, 'y');
  INSERT INTO b VALUES (1, 1, 1), (2, 1, 2), (3, 2, 5), (4, 9, 0);
`);

test('a plan is shown as a tree, with filters on the scans and only the columns that are needed', async () => {
  expect((await plan('SELECT v FROM a, b WHERE a.k = b.k AND a.id = 2 + 3 AND v < w')).split('\n')).toEqual([
    'Project v',
    '  Inner join; keys k = k#2; if v < w; band v - w from -Infinity to -1',
    '    Project k, v',
    '      Filter id = 5',
    '        Scan a (id, k, v)',
    '    Scan b (k#2, w)',
  ]);
});

describe('joins', () => {
  test.each([
    'SELECT v FROM a, b, log WHERE a.k = n AND n = b.k',
    'SELECT v FROM a JOIN b ON v + 1 = w * 2',
    'SELECT v FROM a JOIN b ON v IS NOT DISTINCT FROM w',
    'SELECT v FROM a JOIN b ON (v = w AND a.id = 1) OR (v = w AND b.id = 2)',
    'SELECT v FROM a WHERE v > (SELECT avg(w) FROM b WHERE b.k = a.k)',
    'SELECT (SELECT count(*) FROM b WHERE b.k = a.k + 1) FROM a',
    'SELECT (SELECT w + v FROM b WHERE b.k = a.k ORDER BY w LIMIT 1) FROM a',
    'SELECT v FROM a WHERE NOT EXISTS (SELECT FROM b WHERE b.k = a.k AND w IN (SELECT n FROM log))',
    'SELECT v FROM a WHERE v NOT IN (SELECT w FROM b)',
    'SELECT (k, v) IN (SELECT k, w FROM b) FROM a',
    'SELECT (SELECT sum(x) FROM (SELECT w FROM b WHERE b.k = a.k UNION SELECT n FROM log WHERE n = v) u (x) GROUP BY x LIMIT 1) FROM a',
  ])('each has keys in %s', async (query) => {
    const joins = (await viewPlan(query)).split('\n').filter((line) => / join/.test(line));
    expect(joins).not.toEqual([]);
    expect(joins.filter((line) => !line.includes('keys'))).toEqual([]);
  });

  test('a subquery that is correlated by an equality needs no set of outer values', async () => {
    const text = await viewPlan('SELECT (SELECT max(w) FROM b WHERE b.k = a.k) FROM a');
    expect(text).toContain('group by k#2');
    expect(text).not.toContain('Shared');
  });

  test('an outer join becomes inner only under a condition that rejects its NULLs', async () => {
    expect(await plan('SELECT v FROM a FULL JOIN b USING (k) WHERE v > w')).toContain('Inner join');
    expect(await plan('SELECT v FROM a LEFT JOIN b USING (k) WHERE w IS NULL')).toContain('Left join');
  });

  test('a left join on a key is dropped if none of its columns is used', async () => {
    expect(await plan('SELECT v FROM a LEFT JOIN b ON b.id = a.k')).not.toContain('join');
  });
});

test('a filter on a row number becomes a top, with an over only if the number is needed', async () => {
  const ranked = 'FROM (SELECT *, row_number() OVER (PARTITION BY k ORDER BY v) AS n FROM a) r WHERE n <= 3';
  expect(await plan(`SELECT id ${ranked}`)).toMatch(/^Project id\n +Top 3; partition by k; order by v\n/);
  expect(await plan(`SELECT id, n ${ranked}`)).toMatch(/Over row_number.*\n +Top 3/);
});

test('a LIMIT takes the first rows of an ordered subquery', async () => {
  expect(await rows('SELECT * FROM (SELECT id FROM b ORDER BY w DESC) o LIMIT 1')).toEqual([[3]]);
});

test('the uses of a CTE agree on rows that tie, whichever columns they take', async () => {
  const query = `WITH one AS (SELECT id, k, -id AS minus FROM b ORDER BY k LIMIT 1)
    SELECT (SELECT id FROM one) + (SELECT minus FROM one)`;
  expect(await rows(query)).toEqual([[0]]);
});

describe('what can fail', () => {
  test.each([
    ['SELECT CASE WHEN id < 0 THEN 1 / 0 ELSE id END FROM a WHERE id = 1', [[1]]],
    ['SELECT id FROM (SELECT * FROM a WHERE v <> 0) n WHERE 10 / v = 2', [[2]]],
    ['SELECT id FROM a WHERE v > 0 AND s::int = 7', [[2]]],
    ['SELECT b.id FROM a JOIN b USING (k) WHERE 10 / w = 2', [[3]]],
    ['SELECT (SELECT 10 / w FROM b WHERE b.id = a.id) FROM a ORDER BY id', [[10], [5], [2]]],
    ['SELECT (SELECT sum(10 / w)::int FROM b WHERE b.k = a.k) FROM a ORDER BY id', [[15], [2], [null]]],
    [
      'SELECT CASE WHEN v > 0 THEN (SELECT w FROM b WHERE b.k = a.k) END FROM a ORDER BY id',
      [[null], [5], [null]],
    ],
    [
      'SELECT coalesce(nullif(v, 5), (SELECT w FROM b WHERE b.k = a.k)) FROM a ORDER BY id',
      [[0], [5], [null]],
    ],
    [
      'SELECT CASE WHEN v > 0 THEN 10 / v IN (SELECT w FROM b) END FROM a ORDER BY id',
      [[null], [true], [null]],
    ],
    ['SELECT CASE WHEN v < 0 THEN (SELECT 10 / w FROM b WHERE id = 4) END FROM a WHERE id = 1', [[null]]],
    ['SELECT CASE WHEN v < 0 THEN (SELECT sum(10 / w) FROM b) END FROM a WHERE id = 1', [[null]]],
  ])('sees only its own rows in %s', async (query, expected) => {
    expect(await rows(query)).toEqual(expected);
  });

  test('still fails for the rows that reach it', async () => {
    await expect(rows('SELECT (SELECT w FROM b WHERE b.k = a.k) FROM a')).rejects.toMatchObject({
      sqlState: '21000',
    });
    await expect(rows('SELECT 1 / 0 FROM a')).rejects.toMatchObject({ sqlState: '22012' });
  });
});

test('a subquery tells apart outer values that are equal but spelled differently', async () => {
  const query = `SELECT (SELECT max(x::varchar || w) FROM b WHERE w > x) FROM (VALUES (1.0), (1.00)) n (x) ORDER BY 1`;
  expect(await rows(query)).toEqual([['1.005'], ['1.05']]);
});

describe('volatile functions', () => {
  test('one is computed once, however often its column is named', async () => {
    expect(await rows('SELECT r = r FROM (SELECT random() AS r FROM a) x WHERE r = r')).toEqual([
      [true],
      [true],
      [true],
    ]);
  });

  test('a view may call one only for rows that are never taken back', async () => {
    expect(await viewPlan('SELECT n, random(), now() FROM log')).toContain('random()');
    await expect(viewPlan('SELECT v FROM a WHERE s > (SELECT now()::varchar)')).rejects.toThrow(
      'now() apart from',
    );
    await expect(viewPlan('SELECT random() FROM a')).rejects.toThrow('random() over rows that can change');
    await expect(viewPlan("SELECT n FROM log WHERE now() > '2020-01-01'")).rejects.toThrow(
      'now() in a condition',
    );
  });
});

test('a plan that grows too large as its subqueries are removed is refused', async () => {
  const subqueries = Array.from({ length: 180 }, (_, i) => `v + ${i} IN (SELECT w FROM b WHERE b.k < a.k)`);
  await expect(plan(`SELECT ${subqueries.join(', ')} FROM a`)).rejects.toMatchObject({ sqlState: '54001' });
});

test('a comparison with a subquery of one row is a semi join', async () => {
  const query = 'SELECT id FROM a WHERE v > (SELECT avg(w) FROM b)';
  expect(await viewPlan(query)).toContain('Semi join');
  expect(await rows(query)).toEqual([[2]]);
});
