import { percentile } from '../../harness/percentile.js';
import { scratchFolder } from '../../harness/scratch-folder.js';
import { atMost, netRatio } from '../../harness/targets.js';

const KEYS_PER_LINE = 0.25;
/** Enough that every thread must have restored its keys before they commit. */
const PROBES = 100;
/** Making a state takes longer than restoring it, so each is restored several times a round. */
const RESTORES = 3;
/** The share of the keys that is checked once the clock has stopped. */
const CHECKED_SHARE = 0.02;

export const contests = [contest('heap'), contest('disk')];

function contest(store) {
  const scaled = (scale) => (lines) => measure(PROBES + Math.ceil(lines * KEYS_PER_LINE) * scale, store);
  return {
    name: store,
    title: 'from start() on a stateDir in the page cache to the first commit, on two fresh threads',
    rounds: 1,
    contestants: { empty: scaled(0), '1x': scaled(1), '10x': scaled(10) },
    baseline: '1x',
    // Starting threads takes the same time at any size, which would flatter the plain ratio.
    targets: [atMost(12, netRatio('10x', '1x', 'empty'))],
  };
}

async function measure(keys, store) {
  const { startCounter } = await import('../large-state/visit-counter.js');
  const setup = { keys, store, stateDir: scratchFolder() };
  const loader = await startCounter(setup);
  await loader.visit(keys);
  await loader.stop();

  const times = [];
  for (let i = 0; i < RESTORES; i++) {
    const startedAt = performance.now();
    const counter = await startCounter({ ...setup, from: keys + i * PROBES });
    await counter.visitInOneCommit(PROBES);
    times.push(performance.now() - startedAt);
    if (i === RESTORES - 1) await counter.visit(Math.ceil(keys * CHECKED_SHARE));
    await counter.stop();
  }
  return { figures: { ms: percentile(times, 50), keys } };
}
