// node test/soak/sql.js FIRST COUNT compares COUNT random views with PostgreSQL, from the seed FIRST on and on
// all cores. It stops at the first that differs. SQL_THREADS gives the database worker threads.
import { fork } from 'node:child_process';
import { availableParallelism } from 'node:os';
import { VIEWS_PER_SEED } from '../sql/differential/scenario.js';

const [first, count, share, shares] = process.argv.slice(2).map(Number);
const seeds = Math.ceil(count / VIEWS_PER_SEED);

async function runShare() {
  const { database } = await import('millrace/sql');
  const { newTally, startPostgres, trial } = await import('../sql/differential/trial.js');
  const tally = newTally();
  const postgres = await startPostgres();
  for (let seed = first + share; seed < first + seeds; seed += shares) {
    await trial(seed, { database, postgres, tally });
    if (tally.views % 500 === 0) console.log(`up to seed ${seed}: ${tally.views} views`);
  }
  await postgres.close();
  console.log(`seeds from ${first + share}, in steps of ${shares}:`, {
    ...tally,
    features: tally.features.size,
  });
}

async function runAll() {
  const length = Math.min(seeds, availableParallelism());
  const children = Array.from({ length }, (_, i) => fork(process.argv[1], [first, count, i, length]));
  const exits = children.map(async (child) => {
    const code = await new Promise((resolve) => child.on('exit', resolve));
    if (code === 0) return;
    process.exitCode = 1;
    for (const other of children) other.kill();
  });
  await Promise.all(exits);
  if (!process.exitCode) console.log(`no view of ${seeds} seeds differs from PostgreSQL`);
}

await (shares ? runShare() : runAll());
