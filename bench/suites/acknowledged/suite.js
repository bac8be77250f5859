import { percentile } from '../../harness/percentile.js';
import { scratchFolder } from '../../harness/scratch-folder.js';

const WARM_UP_SHARE = 0.3;

export const contests = [
  contest({
    name: '1-sender',
    senders: 1,
    sendsPerLine: 0.0005,
    figuresOf: ({ delays }) => delayFigures(delays),
  }),
  contest({
    name: '1000-senders',
    senders: 1000,
    sendsPerLine: 0.05,
    figuresOf: ({ delays, ms, commits }) => ({
      'sends/s': (1000 * delays.length) / ms,
      commits,
      'sends a commit': delays.length / commits,
      ...delayFigures(delays),
    }),
  }),
];

function contest({ name, senders, sendsPerLine, figuresOf }) {
  async function measure(lines, stateDir) {
    const { measureSends } = await import('./millrace.js');
    const sends = Math.ceil(lines * sendsPerLine);
    const warmUp = Math.ceil(sends * WARM_UP_SHARE);
    return { figures: figuresOf(await measureSends({ senders, warmUp, sends, stateDir })) };
  }
  return {
    name,
    title: "send() until 'committed', one after another for each sender, into a view on two threads",
    rounds: 3,
    contestants: {
      memory: (lines) => measure(lines),
      'state-dir': (lines) => measure(lines, scratchFolder()),
    },
    baseline: 'memory',
    targets: [],
  };
}

function delayFigures(delays) {
  return { 'median ms': percentile(delays, 50), 'p99 ms': percentile(delays, 99) };
}
