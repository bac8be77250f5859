import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { writeEvents } from '../../../examples/generate-events.js';

const GENERATOR = new URL('../../../examples/generate-events.js', import.meta.url);

/** The path of the main job's input, which is generated once and then kept in the temp folder. */
export function eventsFile({ lines, keys }) {
  const folder = join(tmpdir(), 'millrace-bench');
  // A file that an earlier generator wrote must not be taken for this one's.
  const version = createHash('sha256').update(readFileSync(GENERATOR)).digest('hex').slice(0, 8);
  const path = join(folder, `events-${lines}-lines-${keys}-keys-${version}.jsonl`);
  if (existsSync(path)) return path;

  mkdirSync(folder, { recursive: true });
  const unfinished = `${path}.${process.pid}.tmp`;
  try {
    writeEvents(unfinished, { lines, keys });
    renameSync(unfinished, path);
  } finally {
    rmSync(unfinished, { force: true });
  }
  return path;
}
