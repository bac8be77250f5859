// Every release must pass this test as it is. If it fails, fix the code or add a migration, never the fixture.
import {
  appendFileSync,
  copyFileSync,
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { events, FIRST_RUN, program } from './program-1.js';

const FIXTURE = join(import.meta.dirname, 'format-1');
/** The records of `wallets` that its reader had finished. */
const FINISHED = 40;

async function finish(folder, sent, options) {
  const printed = [];
  const job = await program.start({ folder, upTo: events.length, printed }, options);
  await job.inputs.pushed.sendAll(sent);
  await job.inputs.pushed.end();
  await job.done;
  const result = { printed, late: job.stats().operators.find(({ kind }) => kind === 'window').late };
  for (const [name, output] of Object.entries(job.outputs)) result[name] = await output.readable().toArray();
  for (const [name, view] of Object.entries(job.views)) result[name] = await view.rows();
  result.everything = result.everything.map((row) => ({ ...row, spread: row.spread.toFixed(6) }));
  const written = readdirSync(folder).filter((name) => /^(windows|events-)/.test(name));
  result.files = Object.fromEntries(written.map((name) => [name, readFileSync(join(folder, name), 'utf8')]));
  return result;
}

test.each([
  { threads: 0, store: 'heap' },
  { threads: 3, store: 'disk' },
])('a stateDir of format 1 goes on to the results of a run that never stopped (%j)', async (options) => {
  const root = mkdtempSync(join(tmpdir(), 'millrace-format-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const [old, clean] = [join(root, 'old'), join(root, 'clean')];
  cpSync(FIXTURE, old, { recursive: true });
  const rest = events.slice(FIRST_RUN);
  appendFileSync(join(old, 'events.jsonl'), rest.map((event) => `${JSON.stringify(event)}\n`).join(''));
  mkdirSync(clean);
  for (const name of ['events.jsonl', 'amounts.csv.gz']) copyFileSync(join(old, name), join(clean, name));

  const expected = await finish(clean, events, { threads: 0 });
  const actual = await finish(old, rest, { ...options, stateDir: join(old, 'state') });
  expect(actual).toStrictEqual({
    ...expected,
    wallets: expected.wallets.slice(FINISHED),
    printed: events.slice(FIRST_RUN, 200),
  });
  const total = events.reduce((sum, { amount }) => sum + amount, 0);
  for (const name of ['fromInput', 'fromArray', 'fromFunction', 'fromSource']) {
    expect(actual[name]).toEqual([{ key: null, n: 240, total }]);
  }
  expect(actual.fromGzip).toEqual([{ key: null, n: 2, total: 12 }]);
  expect(actual.late).toBeGreaterThan(0);
});
