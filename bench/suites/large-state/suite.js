import { scratchFolder } from '../../harness/scratch-folder.js';
import { finishes } from '../../harness/targets.js';

const KEYS_PER_LINE = 10;
/** Revisits come once all keys are in, so nearly all of them miss the cache. */
const REVISITED_SHARE = 0.1;
const CAP_MIB = 256;
/** The limit that V8 reports also counts the young generation. */
const YOUNG_MIB = 48;

export const contests = [
  {
    title: 'ten keys a line in scattered order, a tenth of them revisited, with a stateDir on two threads',
    rounds: 1,
    timeoutMs: 900_000,
    contestants: {
      'disk-capped': (lines) => measure(lines, { store: 'disk', maxHeapMiB: CAP_MIB + YOUNG_MIB }),
      heap: (lines) => measure(lines, { store: 'heap' }),
    },
    nodeFlags: { 'disk-capped': [`--max-old-space-size=${CAP_MIB}`] },
    baseline: 'heap',
    targets: [finishes('disk-capped', `to finish with each thread's heap capped at ${CAP_MIB} MiB`)],
  },
];

async function measure(lines, options) {
  const { startCounter } = await import('./visit-counter.js');
  const keys = lines * KEYS_PER_LINE;
  const startedAt = performance.now();
  const counter = await startCounter({ keys, stateDir: scratchFolder(), ...options });
  await counter.visit(keys);
  const loadedAt = performance.now();
  await counter.visit(Math.ceil(keys * REVISITED_SHARE));
  const endedAt = performance.now();
  await counter.stop();
  return {
    figures: {
      s: (endedAt - startedAt) / 1000,
      's revisiting': (endedAt - loadedAt) / 1000,
      'million keys': keys / 1e6,
      'peak RSS MiB': process.resourceUsage().maxRSS / 1024,
    },
  };
}
