/** A full heap would end the process. Work that may grow without bound checks here, and fails by itself before that. */
import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { SqlError } from './errors.js';

/** The part of the heap's limit that is for new objects only. */
const YOUNG_BYTES = 48 * 1024 * 1024;
/** The shares of the rest at which garbage is collected, and which may then be left. */
const [COLLECT_AT, FULL_AT] = [0.85, 0.75];

function usedShare(): number {
  const { used_heap_size: used, heap_size_limit: limit } = getHeapStatistics();
  return used / (limit - YOUNG_BYTES);
}

/** Only a collection tells what is in use, and Node has no other way to ask for one. */
function collectGarbage(): void {
  setFlagsFromString('--expose-gc');
  runInNewContext('gc()');
}

/** Throws if this thread's heap is nearly full. Call it once for some thousands of rows. */
export function checkMemory(): void {
  if (usedShare() < COLLECT_AT) return;
  collectGarbage();
  if (usedShare() < FULL_AT) return;
  throw new SqlError('out_of_memory', 'out of memory', {
    hint: "To allow more, raise Node's --max-old-space-size.",
  });
}
