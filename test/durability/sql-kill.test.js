/** `KILLS=200` makes this a soak. `SEED` repeats the choices of a run, though not its exact timing. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFailed, test } from 'vitest';
import { CLEAN_EXIT, KILLED, startChild } from './fixtures/children.js';
import { jsonLines, newFolder, readJsonLines } from './fixtures/folders.js';
import { range, seededRandom } from './fixtures/runs.js';

const KILLS = Number(process.env.KILLS ?? 6);
const SEED = Number(process.env.SEED ?? 1);
const KILLS_PER_DIRECTORY = 6;
const RECORDS = range(50_000).map((n) => ({ n }));

async function playRound(random) {
  const folder = newFolder();
  const [events, copy, stateDir] = ['events.jsonl', 'copy.jsonl', 'state'].map((name) => join(folder, name));
  writeFileSync(events, jsonLines(RECORDS));
  const [written, created] = [new Set(), new Set()];

  async function start(checksOnly) {
    const child = startChild('./sql-writer.js', {
      options: { stateDir, threads: random(3) },
      events,
      copy,
      checksOnly,
    });
    const found = await child.says('found');
    expect(found.wrong).toEqual([]);
    expect(found.written.filter(({ parts }) => parts !== 3)).toEqual([]);
    expect(found.written.map(({ n }) => n)).toEqual(expect.arrayContaining([...written]));
    expect(found.views).toEqual(expect.arrayContaining([...created]));
    return { child, found };
  }

  for (let kill = 0; kill < KILLS_PER_DIRECTORY; kill++) {
    const { child } = await start(false);
    for (let steps = 1 + random(6); steps > 0; steps--) await child.says(random(2) ? 'written' : 'changing');
    setTimeout(child.kill, random(30));
    expect(await child.exited).toEqual(KILLED);
    for (const n of child.heard('written')) written.add(n);
    for (const name of child.heard('created')) created.add(name);
    created.delete(child.heard('changing').at(-1));
  }
  const { child, found } = await start(true);
  expect(await child.exited).toEqual(CLEAN_EXIT);
  expect(written.size).toBeGreaterThan(0);
  expect(found.seen).toBe(RECORDS.length);
  expect(readJsonLines(copy)).toEqual(RECORDS);
}

test('after kill -9 each acknowledged statement is there, none is there in part, and every view equals its query', {
  timeout: 60_000 + KILLS * 5000,
}, async () => {
  onTestFailed(() => console.error(`SEED=${SEED} KILLS=${KILLS}`));
  const random = seededRandom(SEED);
  for (let kills = 0; kills < KILLS; kills += KILLS_PER_DIRECTORY) await playRound(random);
});
