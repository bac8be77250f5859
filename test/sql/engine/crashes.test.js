import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { newFolder } from './folders.js';
import { simulatedDatabase } from './simulated-database.js';

const SEEDS = Array.from({ length: Number(process.env.SEEDS ?? 4) }, (_, seed) => seed);
const EVENTS = 300;

/** Each comes after those that it reads. */
const VIEWS = {
  totals: 'SELECT k, sum(v) AS total, count(*) AS n FROM t GROUP BY k',
  pairs: 'SELECT a.k, b.v FROM t a JOIN t b ON a.v = b.id',
  overall: 'SELECT count(*) AS n, max(total) AS most FROM totals',
  mixed: 'SELECT k FROM totals UNION ALL SELECT k FROM t UNION ALL SELECT 7',
  best: 'SELECT k FROM mixed ORDER BY k DESC LIMIT 3',
  heard: 'SELECT k, count(*) AS n FROM events GROUP BY k',
  both_sides: 'SELECT k, heard.n, total FROM heard LEFT JOIN totals USING (k)',
};
const HEARD = [0, 1, 2].map((k) => `${k} ${EVENTS / 3}`);

/** A statement, and what it does to the rows of `t`. */
function nextStatement({ scheduler, engine }, id) {
  const upTo = (limit) => Math.floor(scheduler.random() * limit);
  const [k, v] = [upTo(4), upTo(40)];
  const has = (name) => engine.catalog.relations.some((each) => each.name === name);
  const missing = Object.keys(VIEWS).find((name) => !has(name));
  const same = (rows) => rows;
  const choice = upTo(10);
  if (choice < 4 && missing) return [`CREATE MATERIALIZED VIEW ${missing} AS ${VIEWS[missing]}`, same];
  if (choice === 4)
    return [`DROP MATERIALIZED VIEW IF EXISTS ${scheduler.pick(Object.keys(VIEWS))} CASCADE`, same];
  if (choice === 5)
    return [`DELETE FROM t WHERE v < ${v / 2}`, (rows) => rows.filter((row) => row[2] >= v / 2)];
  if (choice === 6) {
    const update = (row) => (row[1] === k ? [row[0], k, row[2] + 1] : row);
    return [`UPDATE t SET v = v + 1 WHERE k = ${k}`, (rows) => rows.map(update)];
  }
  const added = Array.from({ length: scheduler.pick([1, 40]) }, (_, i) => [
    id * 40 + i,
    (k + i) % 4,
    (v + i) % 40,
  ]);
  return [`INSERT INTO t VALUES ${added.map((row) => `(${row})`)}`, (rows) => [...rows, ...added]];
}

const linesOf = (rows) => rows.map((row) => row.join(' ')).sort();

async function expectViewsToAgree({ engine, rows }) {
  for (const { name, kind } of engine.catalog.relations) {
    if (kind !== 'materialized view' || name === 'heard') continue;
    const [kept, computed] = await Promise.all([rows(`SELECT * FROM ${name}`), rows(VIEWS[name])]);
    expect(kept, name).toEqual(computed);
  }
}

test.for(SEEDS)(
  'views stay right while they come and go, and threads and processes die (seed %i)',
  async (seed) => {
    const folder = newFolder();
    const [stateDir, path] = [join(folder, 'state'), join(folder, 'events.jsonl')];
    writeFileSync(path, Array.from({ length: EVENTS }, (_, i) => `{"k":${i % 3}}\n`).join(''));
    let threads = 2;
    let sim = await simulatedDatabase({ seed, threads, stateDir });
    await sim.db.query(`
    CREATE TABLE t (id int ${seed % 2 ? 'PRIMARY KEY' : ''}, k int, v int);
    CREATE SOURCE events (k int) WITH (connector = 'file', path = '${path}') FORMAT PLAIN ENCODE JSON`);
    let model = [];
    let deaths = 0;
    for (let step = 0; step < 30; step++) {
      const { scheduler, db } = sim;
      const [statement, change] = nextStatement(sim, step);
      const fault = scheduler.pick(['none', 'none', 'none', 'thread', 'thread', 'process']);
      const running = db.query(statement);
      const outcome = running.then(
        () => 'done',
        () => 'failed',
      );
      if (fault !== 'none') await scheduler.afterSteps(Math.floor(scheduler.random() ** 2 * 400));
      if (fault === 'process') {
        await sim.killProcess();
        threads = scheduler.pick([0, 1, 2, 3]);
        sim = await simulatedDatabase({ seed: seed * 100 + step, threads, stateDir });
        const isThere = String(await sim.rows('SELECT * FROM t')) === String(linesOf(change(model)));
        if (isThere || (await outcome) === 'done') model = change(model);
      } else {
        if (fault === 'thread' && threads > 0) sim.killThread(1 + (step % threads));
        await running;
        model = change(model);
        // A third failure that no commit has got past would be blamed on the records, the source's among them.
        if (fault === 'thread' && ++deaths % 2 === 0) {
          await sim.engine.write([]);
          await sim.engine.flush();
        }
      }
      expect(await sim.rows('SELECT * FROM t')).toEqual(linesOf(model));
      await expectViewsToAgree(sim);
    }
    await sim.db.query(`CREATE MATERIALIZED VIEW IF NOT EXISTS heard AS ${VIEWS.heard}; FLUSH`);
    expect(await sim.rows('SELECT * FROM heard')).toEqual(HEARD);
    await expectViewsToAgree(sim);
    await sim.db.close();
    expect(sim.warnings).toEqual([]);
  },
);
