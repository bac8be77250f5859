import { atLeast, ratio } from '../../harness/targets.js';
import { eventsFile } from '../main/events-file.js';

const KEYS = 1000;

export const contests = [
  {
    title: 'the main job with windows of 100 s that begin every second, against 1 s tumbling windows',
    prepare: (lines) => eventsFile({ lines, keys: KEYS }),
    contestants: { hopping: timed(100), tumbling: timed(1) },
    baseline: 'tumbling',
    targets: [atLeast(0.5, ratio('hopping', 'tumbling'))],
  },
];

/** Each record is in `overlap` windows, so the sums of all rows agree once they are divided by that. */
function timed(overlap) {
  return async (lines) => {
    const { run } = await import('./millrace.js');
    const path = eventsFile({ lines, keys: KEYS });
    let [events, amount, lastRowAt] = [0, 0, Number.NaN];
    const startedAt = performance.now();
    await run(path, overlap, (rows) => {
      for (const { n, total } of rows) {
        events += n;
        amount += total;
      }
      lastRowAt = performance.now();
    });
    const ms = lastRowAt - startedAt;
    const answer = { events: events / overlap, amount: amount / overlap };
    return { figures: { 'million lines/s': lines / ms / 1000, ms }, answer };
  };
}
