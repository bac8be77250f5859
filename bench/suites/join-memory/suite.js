import assert from 'node:assert/strict';
import { atMost, ratio } from '../../harness/targets.js';
import { eventsFile } from '../main/events-file.js';

const KEYS = 1000;
const SCALES = [1, 10];
/** A join costs more than the main job, so it gets a smaller file. */
const SHARE = 0.1;

const fileOf = (lines, scale) => eventsFile({ lines: lines * SHARE * scale, keys: KEYS });

export const contests = [
  {
    title: 'peak resident memory of an interval join of two sources, at one and ten times the input',
    rounds: 3,
    prepare(lines) {
      for (const scale of SCALES) fileOf(lines, scale);
    },
    contestants: Object.fromEntries(SCALES.map((scale) => [`millrace-${scale}x`, (lines) => peakMemory(lines, scale)])),
    baseline: 'millrace-1x',
    targets: [atMost(1.2, ratio('millrace-10x', 'millrace-1x'))],
  },
];

async function peakMemory(lines, scale) {
  const { run } = await import('./millrace.js');
  const startedAt = performance.now();
  const { pairs, ofItself, records } = await run(fileOf(lines, scale));
  const seconds = (performance.now() - startedAt) / 1000;
  assert.equal(ofItself, lines * SHARE * scale, 'each event must meet itself once');
  return { figures: { MiB: process.resourceUsage().maxRSS / 1024, 'records/s': records / seconds, pairs } };
}
