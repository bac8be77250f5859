import { atLeast, ratio } from '../../harness/targets.js';

const LINES_PER_RECORD = 250;

export const contests = [
  {
    title: 'a map that computes for up to a millisecond a record, from when the job has started',
    contestants: { 'one-thread': timed(1), 'two-threads': timed(2) },
    baseline: 'one-thread',
    targets: [atLeast(1.8, ratio('two-threads', 'one-thread'))],
  },
];

function timed(threads) {
  return async (lines) => {
    const { run } = await import('./millrace.js');
    const records = Math.ceil(lines / LINES_PER_RECORD);
    const { ms, checksum } = await run(records, threads);
    return { figures: { 'records/s': (records / ms) * 1000, ms }, answer: checksum };
  };
}
