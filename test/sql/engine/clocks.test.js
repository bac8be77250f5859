import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { newFolder } from './folders.js';
import { simulatedDatabase } from './simulated-database.js';

const at = (second) => new Date(second * 1000).toISOString().slice(0, 19);
const WATERMARK = "WATERMARK FOR at AS at - INTERVAL '5 seconds'";
const windowsOf = (relation) => `
  SELECT window_start, count(*) AS n FROM TUMBLE(${relation}, at, INTERVAL '10 seconds')
  GROUP BY window_start EMIT ON WINDOW CLOSE`;

test("a table's clock closes windows, in new views and after a restart too", async () => {
  const stateDir = newFolder();
  const insert = (...seconds) =>
    sim.db.query(`INSERT INTO t VALUES ${seconds.map((each) => `('${at(each)}')`)}`);
  let sim = await simulatedDatabase({ threads: 3, stateDir });
  await sim.db.query(`CREATE TABLE t (at timestamp, ${WATERMARK}) APPEND ONLY`);
  await insert(1, 2, 11, 16);
  await sim.db.query(`CREATE MATERIALIZED VIEW closed AS ${windowsOf('t')}`);
  expect(await sim.rows('SELECT n FROM closed')).toEqual(['2']);
  await sim.killProcess();

  sim = await simulatedDatabase({ threads: 2, stateDir });
  await insert(3, 12, 24);
  expect(await sim.rows('SELECT n FROM closed')).toEqual(['2']);
  await insert(25);
  expect(await sim.rows('SELECT n FROM closed')).toEqual(['2', '3']);
  await sim.db.close();
});

test.for([0, 1])(
  "a source's late and bad rows are counted exactly, and its end is final (seed %i)",
  async (seed) => {
    const folder = newFolder();
    const [stateDir, path] = [join(folder, 'state'), join(folder, 'in.jsonl')];
    const line = (second) => `{"at":"${at(second)}"}\n`;
    const seconds = Array.from({ length: 400 }, (_, i) => 10 + i - ((i * i * 7) % 11));
    const onTime = seconds.filter((second, i) => second >= Math.max(...seconds.slice(0, i)) - 5);
    const counts = new Map();
    for (const second of onTime)
      counts.set(Math.floor(second / 10), (counts.get(Math.floor(second / 10)) ?? 0) + 1);
    const expected = Array.from(counts.values(), String).sort();
    writeFileSync(path, `${seconds.map(line).join('')}{"at":"soon"}\n{}\nnot JSON\n`);

    let sim = await simulatedDatabase({ seed, threads: 3, stateDir });
    await sim.db.query(`
    CREATE SOURCE s (at timestamp, ${WATERMARK}) WITH (connector = 'file', path = '${path}') FORMAT PLAIN ENCODE JSON;
    CREATE MATERIALIZED VIEW copied AS SELECT * FROM s`);
    await sim.db.query(`CREATE MATERIALIZED VIEW closed AS ${windowsOf('copied')}`);
    await sim.scheduler.afterSteps(100);
    sim.killThread(2);
    await sim.db.query('FLUSH');
    expect(await sim.rows('SELECT n FROM closed')).toEqual(expected);
    expect(sim.countsOf('copied')).toEqual({ late: seconds.length - onTime.length, deadLetters: 3 });
    expect(sim.deadLetters.map(({ view }) => view)).toEqual(['copied', 'copied', 'copied']);
    await sim.db.close();

    appendFileSync(path, line(1000));
    sim = await simulatedDatabase({ seed, threads: 1, stateDir });
    await sim.db.query(`FLUSH; CREATE MATERIALIZED VIEW again AS ${windowsOf('copied')}`);
    expect(await sim.rows('SELECT n FROM again')).toEqual(expected);
    expect(sim.countsOf('copied').late).toBe(seconds.length - onTime.length + 1);
    await sim.db.close();
  },
);
