import { execFile } from 'node:child_process';
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { promisify } from 'node:util';
import { pipeline } from 'millrace';
import { database } from 'millrace/sql';
import { expect, test } from 'vitest';
import { newFolder } from '../engine/folders.js';
import { open } from './open.js';

const functions = new URL('../engine/fixtures/dying.js', import.meta.url);
const NUMBERS = 'CREATE TABLE t (n int); INSERT INTO t SELECT generate_series(1, 100000)';
const NO_PAIRS = 'SELECT count(*) FROM t a, t b WHERE a.n * 2 + b.n * 2 = 1';
const ENDLESS = 'CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM generate_series(1, 100000000000)';

test.for([NO_PAIRS, `CREATE MATERIALIZED VIEW v AS ${NO_PAIRS}`, ENDLESS])(
  'work that gives no rows can be cancelled: %s',
  async (text) => {
    const { db, rows } = await open(NUMBERS);
    const running = db.query(text, [], { signal: AbortSignal.timeout(150) });
    await expect(running).rejects.toMatchObject({ sqlState: '57014' });
    await db.query('DELETE FROM t WHERE n > 1');
    expect([await rows('TABLE t'), await rows('SHOW MATERIALIZED VIEWS')]).toEqual([[[1]], []]);
  },
);

test('a write that waits for its turn can be cancelled, and closing ends a CREATE', async () => {
  const { db, failure } = await open('CREATE TABLE t (n int)');
  const creating = failure(ENDLESS);
  const controller = new AbortController();
  const waiting = db.query('INSERT INTO t VALUES (1)', [], { signal: controller.signal });
  await nextTurn();
  controller.abort();
  await expect(waiting).rejects.toMatchObject({ sqlState: '57014' });
  await db.close();
  expect(await creating).toMatchObject({ sqlState: '57P01' });
});

test('a row with billions of copies can be read from a view', async () => {
  const { db, rows } = await open(`${NUMBERS};
    CREATE MATERIALIZED VIEW v AS SELECT 1 AS one FROM t a, t b`);
  expect(await rows('SELECT * FROM v LIMIT 1')).toEqual([[1]]);
  expect((await db.subscribe('v').next()).value).toMatchObject({ row: { one: 1 }, weight: 1 });
});

test('a write or a source that a view can never take fails alone', async () => {
  const folder = newFolder();
  const [stateDir, path] = [join(folder, 'state'), join(folder, 'in.jsonl')];
  writeFileSync(path, '{"n":13}\n');
  const { db, rows, failure } = await open('CREATE TABLE t (n int)', { stateDir, functions });
  const warnings = [];
  db.on('warning', ({ code }) => warnings.push(code));
  await db.query('CREATE MATERIALIZED VIEW v AS SELECT unsavable(n) FROM t');
  for (let n = 1; n <= 4; n++) {
    expect(await failure('INSERT INTO t VALUES (13)')).toMatchObject({ code: 'NOT_CLONEABLE' });
  }
  await db.query(`CREATE MATERIALIZED VIEW w AS SELECT unsavable(n::int) FROM '${path}'; FLUSH`);
  await db.query('INSERT INTO t VALUES (2)');
  expect([await rows('TABLE t'), await rows('TABLE v'), warnings]).toEqual([[[2]], [[2]], ['SOURCE_FAILED']]);
});

test('a query that would fill the heap fails, and the process goes on', async () => {
  const script = `
    import { database } from 'millrace/sql';
    const db = await database({ threads: 0 });
    const wide = "SELECT upper(repeat('x', 500) || g) FROM generate_series(1, 1000000000) g";
    for (const text of [wide, 'CREATE MATERIALIZED VIEW v AS ' + wide, 'SELECT 1']) {
      console.log(await db.query(text).then(({ count }) => count, ({ sqlState }) => sqlState));
    }
    await db.close();`;
  const flags = ['--max-old-space-size=150', '--max-semi-space-size=16', '--input-type=module'];
  const { stdout } = await promisify(execFile)(process.execPath, [...flags, '-e', script]);
  expect(stdout).toBe('53200\n53200\n1\n');
});

test('a watermark in nanoseconds frees no row that can still match', async () => {
  const pairs = 'SELECT count(*) FROM t a JOIN t b ON a.n BETWEEN b.n - 100 AND b.n + 100';
  const { db, rows } = await open(`
    CREATE TABLE t (n bigint, WATERMARK FOR n AS n) APPEND ONLY;
    CREATE MATERIALIZED VIEW v AS ${pairs}`);
  for (const n of [0n, 100n, 130n, 130n, 200n, 390n, 400n]) {
    await db.query('INSERT INTO t VALUES ($1)', [1_700_000_000_000_000_000n + n]);
  }
  expect(await rows('TABLE v')).toEqual(await rows(pairs));
});

test("a pipeline's stateDir is no database, and a database's is no pipeline's", async () => {
  const copy = pipeline(import.meta.url, (flow) => ({ numbers: flow.from([1, 2]) }));
  const [ofPipeline, ofDatabase] = [newFolder(), newFolder()];
  await copy.collect(undefined, { threads: 0, stateDir: ofPipeline });
  const files = readdirSync(ofPipeline);
  await expect(database({ threads: 0, stateDir: ofPipeline })).rejects.toThrow('is that of a pipeline');
  expect(readdirSync(ofPipeline)).toEqual(files);
  await (await open('CREATE TABLE t (n int)', { stateDir: ofDatabase })).db.close();
  await expect(copy.collect(undefined, { threads: 0, stateDir: ofDatabase })).rejects.toMatchObject({
    code: 'STATE_MISMATCH',
  });
});
