import { mix } from '../../harness/checksum.js';
import { atLeast, ratio } from '../../harness/targets.js';
import { changesOf } from './workload.js';

export const contests = ['join', 'group-by', 'top-n', 'join-group-by'].map((view) => ({
  name: view,
  title: 'inserts, updates and deletes in 17 large batches, under one view',
  rounds: 3,
  contestants: {
    millrace: timed('./millrace.js', view, 2),
    'millrace-0-threads': timed('./millrace.js', view, 0),
    'db-ivm': timed('./db-ivm.js', view),
  },
  baseline: 'db-ivm',
  targets: [atLeast(2, ratio('millrace', 'db-ivm'))],
}));

function timed(file, view, threads) {
  return async (lines) => {
    const orders = lines / 4;
    const contestant = await (await import(file)).prepare(view, orders, threads);
    const startedAt = performance.now();
    await contestant.run();
    const ms = performance.now() - startedAt;
    const rows = await contestant.rows();
    const checksum = rows.reduce((total, row) => (total + row.reduce((hash, n) => mix(hash, n), 0)) | 0, 0);
    return {
      figures: { 'thousand changes/s': changesOf(orders) / ms, ms },
      answer: { rows: rows.length, checksum },
    };
  };
}
