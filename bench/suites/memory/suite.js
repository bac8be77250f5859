import assert from 'node:assert/strict';
import { atMost, ratio } from '../../harness/targets.js';
import { eventsFile } from '../main/events-file.js';
import { Tally } from '../main/tally.js';

const KEYS = 1000;
const SCALES = [1, 10];

export const contests = [
  {
    title: 'peak resident memory of the main job on two threads, at one and ten times the input',
    prepare(lines) {
      for (const scale of SCALES) eventsFile({ lines: lines * scale, keys: KEYS });
    },
    contestants: Object.fromEntries(
      SCALES.map((scale) => [`millrace-${scale}x`, (lines) => peakMemory(lines * scale)]),
    ),
    baseline: 'millrace-1x',
    targets: [atMost(1.2, ratio('millrace-10x', 'millrace-1x'))],
  },
];

async function peakMemory(lines) {
  const { run } = await import('../main/millrace.js');
  const tally = new Tally();
  await run(eventsFile({ lines, keys: KEYS }), (rows) => tally.add(rows), 2);
  const { events } = tally.answer();
  assert.ok(Math.abs(events - lines * 0.9) < 1, `expected nine in ten of ${lines} events, got ${events}`);
  return { figures: { MiB: process.resourceUsage().maxRSS / 1024 } };
}
