import { mix, mixText } from '../../harness/checksum.js';
import { atLeast, ratio } from '../../harness/targets.js';

export const contests = [
  {
    title: 'records pushed one by one through map, filter and a keyed running sum, on the calling thread',
    contestants: { millrace: timed('./millrace.js'), 'node-transforms': timed('./node-transforms.js') },
    baseline: 'node-transforms',
    targets: [atLeast(0.8, ratio('millrace', 'node-transforms'))],
  },
];

function timed(file) {
  return async (records) => {
    const { run } = await import(file);
    const answer = { rows: 0, checksum: 0 };
    const startedAt = performance.now();
    await run(records, ({ key, value }) => {
      answer.rows++;
      answer.checksum = (answer.checksum + mix(mixText(0, key), value)) | 0;
    });
    const ms = performance.now() - startedAt;
    return { figures: { 'million records/s': records / ms / 1000, ms }, answer };
  };
}
