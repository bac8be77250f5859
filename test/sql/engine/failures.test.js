import { readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { newFolder } from './folders.js';
import { simulatedDatabase } from './simulated-database.js';

const file = (path) => `WITH (connector = 'file', path = '${path}') FORMAT PLAIN ENCODE JSON`;
const codesOf = ({ warnings }) => warnings.map(({ code }) => code);

test('rows that fail in a view are all counted, and only so many are kept as dead letters', async () => {
  const sim = await simulatedDatabase({ threads: 0 });
  await sim.db.query(`
    CREATE TABLE t (n int);
    CREATE MATERIALIZED VIEW v AS SELECT 1 / (n / 1100) AS q FROM t;
    INSERT INTO t SELECT generate_series(1, 1100)`);
  expect(await sim.rows('SELECT * FROM v')).toEqual(['1']);
  expect(sim.countsOf('v').deadLetters).toBe(1099);
  expect(sim.deadLetters).toHaveLength(1000);
  expect(sim.deadLetters[0]).toMatchObject({ view: 'v', row: [1], error: { sqlState: '22012' } });
  await sim.db.close();
});

test('a source whose file has gone or changed stops only its view', async () => {
  const folder = newFolder();
  const [stateDir, path] = [join(folder, 'state'), join(folder, 'in.jsonl')];
  writeFileSync(path, '{"n":1}\n{"n":2}\n');
  let sim = await simulatedDatabase({ stateDir });
  await sim.db.query(`
    CREATE TABLE t (n int);
    CREATE SOURCE s (n int) ${file(path)};
    CREATE MATERIALIZED VIEW v AS SELECT sum(n) AS total FROM (SELECT n FROM s UNION ALL SELECT n FROM t) u;
    FLUSH`);
  renameSync(path, `${path}.away`);
  await expect(sim.db.query('CREATE MATERIALIZED VIEW w AS SELECT * FROM s')).rejects.toThrow('in.jsonl');
  await sim.db.close();

  const reopen = async (total, codes) => {
    sim = await simulatedDatabase({ stateDir });
    await sim.db.query('INSERT INTO t VALUES (10); FLUSH');
    expect(await sim.rows('SELECT * FROM v')).toEqual([total]);
    expect(codesOf(sim)).toEqual(codes);
  };
  await reopen('13', ['SOURCE_FAILED']);
  await sim.db.close();
  renameSync(`${path}.away`, path);
  await reopen('23', []);
  await sim.db.close();
  writeFileSync(path, '{"n":7}\n{"n":8}\n');
  await reopen('33', ['SOURCE_FAILED']);
  await sim.db.query('DROP MATERIALIZED VIEW v; CREATE MATERIALIZED VIEW v AS SELECT n FROM s; FLUSH');
  expect(await sim.rows('SELECT * FROM v')).toEqual(['7', '8']);
  await sim.db.close();
});

test('a sink that fails stops alone, and never goes on with a gap', async () => {
  const folder = newFolder();
  const [stateDir, path] = [join(folder, 'state'), join(folder, 'out', 'rows.jsonl')];
  let sim = await simulatedDatabase({ stateDir });
  await sim.db.query(`
    CREATE TABLE t (n int) APPEND ONLY;
    INSERT INTO t VALUES (1);
    CREATE SINK out FROM t ${file(path)};
    INSERT INTO t VALUES (2)`);
  expect(readFileSync(path, 'utf8')).toBe('{"n":1}\n{"n":2}\n');
  await expect(sim.db.query(`CREATE SINK bad FROM t ${file(join(path, 'inside.jsonl'))}`)).rejects.toThrow();
  await sim.db.close();

  renameSync(join(folder, 'out'), join(folder, 'away'));
  writeFileSync(join(folder, 'out'), 'a file in the way');
  sim = await simulatedDatabase({ stateDir });
  await sim.db.query('INSERT INTO t VALUES (3); FLUSH');
  expect(codesOf(sim)).toEqual(['SINK_FAILED']);
  await sim.db.close();

  rmSync(join(folder, 'out'));
  renameSync(join(folder, 'away'), join(folder, 'out'));
  sim = await simulatedDatabase({ stateDir });
  await sim.db.query('INSERT INTO t VALUES (4); DROP SINK out');
  expect(codesOf(sim)).toEqual(['SINK_FAILED']);
  expect(readFileSync(path, 'utf8')).toBe('{"n":1}\n{"n":2}\n');
  await sim.db.close();
});

test('a sink gets the net changes of each commit, with the rows that leave first', async () => {
  const path = join(newFolder(), 'totals.jsonl');
  const sim = await simulatedDatabase({ threads: 3 });
  await sim.db.query(`
    CREATE TABLE t (k int, n int);
    CREATE SINK out AS SELECT k, sum(n)::int AS total FROM t GROUP BY k ${file(path)};
    INSERT INTO t VALUES (1, 1), (1, 2), (2, 0), (3, 5);
    UPDATE t SET n = n * 2`);
  await sim.db.close();
  const lines = readFileSync(path, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(lines.map(({ weight }) => weight)).toEqual([1, 1, 1, -1, -1, 1, 1]);
  expect(
    lines
      .slice(5)
      .map(({ total }) => total)
      .sort((a, b) => a - b),
  ).toEqual([6, 10]);
});

test('a stateDir stays in proportion to the rows, and a dropped relation leaves nothing', async () => {
  const stateDir = newFolder();
  const logBytes = () =>
    readdirSync(stateDir).reduce(
      (total, name) => total + (/\.log$/.test(name) ? statSync(join(stateDir, name)).size : 0),
      0,
    );
  const sim = await simulatedDatabase({ threads: 0, stateDir });
  await sim.db.query(
    'CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t SELECT i, i FROM generate_series(1, 5000) i',
  );
  const first = logBytes();
  for (let i = 0; i < 12; i++) await sim.db.query('UPDATE t SET n = n + 1');
  expect(logBytes()).toBeLessThan(12 * first);
  await sim.db.query('DROP TABLE t');
  await sim.db.close();
  expect(logBytes()).toBeLessThan(1000);
});
