import { percentile } from '../../harness/percentile.js';
import { atMost, score } from '../../harness/targets.js';

const WARM_UP = 300;
const SAMPLES = 1000;

export const contests = [
  {
    title: 'from send() to the reader, through keyBy and a commit, on a quiet job with two threads',
    contestants: {
      async millrace() {
        const { measureDelays } = await import('./millrace.js');
        const delays = (await measureDelays(WARM_UP + SAMPLES)).slice(WARM_UP);
        return { figures: { 'median ms': percentile(delays, 50), 'p99 ms': percentile(delays, 99) } };
      },
    },
    targets: [atMost(2, score('millrace'))],
  },
];
