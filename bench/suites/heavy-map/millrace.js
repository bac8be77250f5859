import { pipeline } from 'millrace';
import { mix } from '../../harness/checksum.js';

const ROUNDS = 200_000;

function grind(seed) {
  let hash = seed;
  for (let i = 0; i < ROUNDS; i++) hash = mix(hash, i);
  return hash;
}

const grinding = pipeline(import.meta.url, (flow, records) => ({
  hashes: flow.from(Array.from({ length: records }, (_, i) => i)).map(grind),
}));

export async function run(records, threads) {
  const job = await grinding.start(records, { threads });
  const startedAt = performance.now();
  let checksum = 0;
  for await (const hash of job.outputs.hashes) checksum = mix(checksum, hash);
  return { ms: performance.now() - startedAt, checksum };
}
