// The main job, from a file to a file, exactly once.
import { pipeline } from 'millrace';
import { toJsonl } from 'millrace/files';
import { totalsOf } from '../main/millrace.js';

const fileToFile = pipeline(import.meta.url, (flow, { path, output }) => {
  totalsOf(flow, path).to(toJsonl(output));
});

/** Gives the time of the last commit, when the file is whole, so that shutting down is not charged. */
export async function run(paths, options) {
  const job = await fileToFile.start(paths, options);
  let lastCommitAt = Number.NaN;
  job.on('commit', () => {
    lastCommitAt = performance.now();
  });
  await job.done;
  return lastCommitAt;
}
