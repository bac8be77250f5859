// node test/soak/seeds.js FIRST COUNT runs that many ordeals, on all cores. It stops at the first that fails.
import { fork } from 'node:child_process';
import { availableParallelism } from 'node:os';
import { ordeal } from './ordeal.js';

const [first, count, step] = process.argv.slice(2).map(Number);

async function runShare() {
  const tally = {};
  for (let seed = first; seed < first + count; seed += step) {
    for (const event of await ordeal(seed)) {
      const kind = { number: 'commit', object: 'start' }[typeof event] ?? event;
      tally[kind] = (tally[kind] ?? 0) + 1;
    }
  }
  console.log(`seeds from ${first}, in steps of ${step}:`, tally);
}

async function runAll() {
  const shares = Math.min(count, availableParallelism());
  const children = Array.from({ length: shares }, (_, i) =>
    fork(process.argv[1], [first + i, count - i, shares]),
  );
  const exits = children.map(async (child) => {
    const code = await new Promise((resolve) => child.on('exit', resolve));
    if (code === 0) return;
    process.exitCode = 1;
    for (const other of children) other.kill();
  });
  await Promise.all(exits);
  if (!process.exitCode) console.log(`all ${count} seeds equal the model`);
}

await (step ? runShare() : runAll());
