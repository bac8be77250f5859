import assert from 'node:assert/strict';
import { percentile } from '../../harness/percentile.js';
import { scratchFolder } from '../../harness/scratch-folder.js';
import { atMost, score } from '../../harness/targets.js';
import { FolderMeter } from './folder-meter.js';

const KEYS_PER_LINE = 2.5;
const CHANGED_SHARE = 0.01;
const MIN_COMMITS = 200;

export const contests = [
  {
    title: 'the bytes that a commit writes when 1% of the keys have changed, as a share of the state',
    // Bytes don't depend on the machine's speed.
    rounds: 1,
    timeoutMs: 900_000,
    contestants: { millrace: (lines) => measure(Math.ceil(lines * KEYS_PER_LINE)) },
    targets: [atMost(3, score('millrace'))],
  },
];

async function measure(keys) {
  const { startCounter } = await import('../large-state/visit-counter.js');
  const stateDir = scratchFolder();
  const counter = await startCounter({ keys, stateDir });
  await counter.visit(keys);

  // Each key has been written once, so the folder holds the state and no garbage.
  const meter = new FolderMeter(stateDir);
  const stateBytes = meter.bytes;
  const percents = [];
  let peakBytes = stateBytes;
  let commits = 0;
  counter.job.on('commit', () => commits++);
  // The large commits are those that also compact, which takes from about the 100th to the 170th.
  while (percents.length < MIN_COMMITS || !meter.isCompacted) {
    const bytesBefore = meter.bytes;
    await counter.visitInOneCommit(Math.ceil(keys * CHANGED_SHARE));
    const writtenBytes = meter.look();
    percents.push((100 * writtenBytes) / stateBytes);
    assert.equal(commits, percents.length, 'each change should be one commit');
    // The folder is largest just before old logs go, which a look after the commit may miss.
    peakBytes = Math.max(peakBytes, bytesBefore + writtenBytes);
  }
  await counter.stop();

  return {
    figures: {
      'largest %': Math.max(...percents),
      'median %': percentile(percents, 50),
      'mean %': percents.reduce((total, each) => total + each) / percents.length,
      commits: percents.length,
      'million keys': keys / 1e6,
      'state MiB': stateBytes / 2 ** 20,
      'peak folder / state': peakBytes / stateBytes,
    },
  };
}
