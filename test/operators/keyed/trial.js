import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'millrace';
import { simulate } from 'millrace/testing';
import { randomFrom } from '../../runtime/random-plans/generator.js';

/** Records `{ n, time, key }` that are somewhat out of order, and often have the same time. */
export function shuffledRecords(random, keys = 3) {
  const spread = random.pick([1, 4, 400]);
  return Array.from({ length: random.below(70) }, (_, n) => ({
    n,
    time: (n - (random.oneIn(3) ? random.below(12) : 0) - 10 + (n % 2)) * spread,
    key: `k${random.below(keys)}`,
  }));
}

/** Runs a builder to its end through crashes and a rescale, on threads and a store that the seed picks. */
export async function trial(seed, build) {
  const random = randomFrom(~seed);
  const stateDir = seed % 3 === 0 ? mkdtempSync(join(tmpdir(), 'millrace-trial-')) : undefined;
  const options = { seed, threads: seed % 4, store: seed % 5 === 0 ? 'disk' : 'heap', stateDir };
  const job = simulate(pipeline(import.meta.url, build), undefined, options);
  job.on('warning', () => {});
  const pause = () => job[Symbol.for('millrace.afterSteps')](random.below(400));
  for (const blow of [() => job.crash('process'), () => job.rescale(random.below(4))]) {
    await pause();
    if (random.oneIn(2)) await blow();
  }
  const result = {};
  await job.done;
  for (const name of Object.keys(job.outputs)) result[name] = await job.drain(name);
  if (stateDir) rmSync(stateDir, { recursive: true });
  return { ...result, stats: (kind) => job.stats().operators.find((each) => each.kind === kind) };
}

export async function forSeeds(count, check) {
  for (let seed = 0; seed < count; seed++) {
    await check(seed, randomFrom(seed)).catch((error) => {
      error.message = `seed ${seed}: ${error.message}`;
      throw error;
    });
  }
}
