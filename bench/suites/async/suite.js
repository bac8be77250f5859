import { setTimeout as sleep } from 'node:timers/promises';
import { atLeast, atMost, score } from '../../harness/targets.js';
import { eventsFile } from '../main/events-file.js';

const CONCURRENCIES = [8, 100];

/** A million lines, at the default size. */
const input = (lines) => eventsFile({ lines: Math.ceil(lines / 2), keys: 1000 });

async function measure(lines, callMs, concurrency, forMs) {
  const { run } = await import('./millrace.js');
  return run({ path: input(lines), callMs, concurrency }, forMs);
}

async function shareOfIdeal(lines, concurrency) {
  const { perSecond } = await measure(lines, 10, concurrency, 5000);
  return { figures: { '% of ideal': perSecond / concurrency, 'calls/s': perSecond } };
}

/** A timer of 10 ms takes a little longer than that, so this is the most that the machine allows. */
async function bareTimers() {
  const calls = 200;
  const startedAt = performance.now();
  for (let i = 0; i < calls; i++) await sleep(10);
  const perSecond = (calls / (performance.now() - startedAt)) * 1000;
  return { figures: { '% of ideal': perSecond, 'calls/s': perSecond } };
}

export const contests = [
  {
    name: 'rate',
    title: 'mapAsync with calls of 10 ms, as a share of concurrency / 10 ms',
    prepare: input,
    contestants: {
      ...Object.fromEntries(
        CONCURRENCIES.map((slots) => [`concurrency-${slots}`, (lines) => shareOfIdeal(lines, slots)]),
      ),
      'bare-timers': bareTimers,
    },
    targets: CONCURRENCIES.map((slots) => atLeast(90, score(`concurrency-${slots}`))),
  },
  {
    name: 'waits',
    title: 'mapAsync with calls of 100 ms on a long file: from start() to the first result, and stop()',
    prepare: input,
    contestants: {
      'first-result': async (lines) => ({ figures: { ms: (await measure(lines, 100, 8, 0)).firstMs } }),
      stop: async (lines) => ({ figures: { ms: (await measure(lines, 100, 8, 2000)).stopMs } }),
    },
    targets: [atMost(2000, score('first-result')), atMost(5000, score('stop'))],
  },
];
