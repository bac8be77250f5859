import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { scratchFolder } from '../../harness/scratch-folder.js';
import { atLeast, ratio } from '../../harness/targets.js';
import { eventsFile } from '../main/events-file.js';
import { Tally } from '../main/tally.js';

const THREADS = 2;

export const contests = [contest({ keys: 1000, kept: 0.9 }), contest({ keys: 500_000, kept: 0.75 })];

function contest({ keys, kept }) {
  const timed = (measure) => async (lines) => {
    const tally = new Tally();
    const ms = await measure(eventsFile({ lines, keys }), tally);
    return { figures: { 'million lines/s': lines / ms / 1000, ms }, answer: tally.answer() };
  };
  return {
    name: `${keys}-keys`,
    title: 'the main job on two threads, with commits in memory and in a stateDir',
    prepare: (lines) => eventsFile({ lines, keys }),
    contestants: {
      memory: timed(intoReader),
      'state-dir': timed((path, tally) => intoReader(path, tally, scratchFolder())),
      'state-dir-to-jsonl': timed((path, tally) => intoFile(path, tally, scratchFolder())),
    },
    baseline: 'memory',
    targets: [atLeast(kept, ratio('state-dir', 'memory'))],
  };
}

async function intoReader(path, tally, stateDir) {
  const { run } = await import('../main/millrace.js');
  const startedAt = performance.now();
  await run(path, (rows) => tally.add(rows), THREADS, stateDir);
  return tally.lastRowAt - startedAt;
}

async function intoFile(path, tally, folder) {
  const { run } = await import('./to-jsonl.js');
  const output = join(folder, 'totals.jsonl');
  const startedAt = performance.now();
  const lastCommitAt = await run({ path, output }, { threads: THREADS, stateDir: join(folder, 'state') });
  for await (const line of createInterface({ input: createReadStream(output) }))
    tally.add([JSON.parse(line)]);
  return lastCommitAt - startedAt;
}
