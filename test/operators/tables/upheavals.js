import { newFolder } from '../../durability/fixtures/folders.js';

/** The options of a seed's job. Every four seeds have each number of threads, and each kind of storage. */
export function optionsFor(seed) {
  const storage = [{}, { stateDir: true }, { store: 'disk' }, { stateDir: true, store: 'disk' }][seed % 4];
  return {
    seed,
    restart: { maxRestarts: 10 },
    threads: (seed + (seed >> 2)) % 4,
    ...storage,
    ...(storage.stateDir && { stateDir: newFolder() }),
  };
}

/** Does to a job one of the things that must not change its answer, or nothing. */
export async function upheave(job, random, operator) {
  const choice = random(6);
  if (choice === 0) await job.crash({ operator });
  else if (choice === 1 && job.stats().threads > 0) await job.crash({ thread: 1 });
  else if (choice === 2) await job.rescale(random(4));
  else if (choice === 3) {
    await job.flush();
    await job.crash('process');
  }
}
