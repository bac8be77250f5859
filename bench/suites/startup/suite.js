import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { atMost, difference } from '../../harness/targets.js';

export const contests = [
  {
    title: 'from spawning a process to the first result that a small pipeline on two threads prints',
    contestants: {
      millrace: () => timeToFirstLine('./millrace.js'),
      'empty-node': () => timeToFirstLine('./empty-node.js'),
    },
    baseline: 'empty-node',
    targets: [atMost(200, difference('millrace', 'empty-node'))],
  },
];

async function timeToFirstLine(file) {
  const script = fileURLToPath(new URL(file, import.meta.url));
  const startedAt = performance.now();
  const child = spawn(process.execPath, [script], { stdio: ['ignore', 'pipe', 'inherit'] });
  let result;
  createInterface({ input: child.stdout }).once('line', (answer) => {
    result = { figures: { ms: performance.now() - startedAt }, answer };
  });
  const [code] = await once(child, 'close');
  assert.equal(code, 0, `${file} failed`);
  assert.ok(result, `${file} printed nothing`);
  return result;
}
