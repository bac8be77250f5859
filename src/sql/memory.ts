/** A full heap would end the process. Work that may grow without bound checks here, and fails by itself before that. */
import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { SqlError } from './errors.js';

/** The part of the heap's limit that is for new objects only. */
const YOUNG_BYTES = 48 * 1024 * 1024;
/** The shares of the rest at which garbage is collected, and which may then be left. */
const [COLLECT_AT, FULL_AT] = [0.85, 0.75];

/** Smaller changes are let through, so that a full database can still be emptied. */
export const MIN_CHECKED_ROWS = 512;

function usedShare(comingBytes: number): number {
  const { used_heap_size: used, heap_size_limit: limit } = getHeapStatistics();
  return (used + comingBytes) / (limit - YOUNG_BYTES);
}

/** Only a collection tells what is in use, and Node has no other way to ask for one. */
function collectGarbage(): void {
  setFlagsFromString('--expose-gc');
  runInNewContext('gc()');
}

/** Throws if this thread's heap is nearly full, or will be with `comingBytes` more. Call it once for some thousands of rows. */
export function checkMemory(comingBytes = 0): void {
  if (usedShare(comingBytes) < COLLECT_AT) return;
  collectGarbage();
  if (usedShare(comingBytes) < FULL_AT) return;
  throw new SqlError('out_of_memory', 'out of memory', {
    hint: "To allow more, raise Node's --max-old-space-size.",
  });
}
