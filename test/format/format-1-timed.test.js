// Every release must pass this test as it is. If it fails, fix the code or add a migration, never the fixture.
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { events, FIRST_RUN, program } from './program-1-timed.js';

async function finish(sent, options) {
  const job = await program.start(undefined, options);
  await job.inputs.pushed.sendAll(sent);
  await job.stop({ windows: 'emit' });
  const result = {};
  for (const [name, output] of Object.entries(job.outputs)) result[name] = await output.readable().toArray();
  for (const [name, view] of Object.entries(job.views)) result[name] = await view.rows();
  return result;
}

test('windows, joins, timers and tables of format 1 go on to the results of a run that never stopped', async () => {
  const stateDir = mkdtempSync(join(tmpdir(), 'millrace-format-'));
  onTestFinished(() => rmSync(stateDir, { recursive: true }));
  cpSync(join(import.meta.dirname, 'format-1-timed'), stateDir, { recursive: true });
  const actual = await finish(events.slice(FIRST_RUN), { threads: 2, stateDir });
  expect(actual).toStrictEqual(await finish(events, { threads: 0 }));
  for (const rows of Object.values(actual)) expect(rows.length).toBeGreaterThan(0);
});
