/** What the tests of watermarks share. */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { source, toArray, tumbling } from 'millrace';
import { onTestFinished } from 'vitest';

export function freshFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'millrace-watermarks-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export const own = (time) => time;

/** The records of each window of `size`, as `{ start, end, all }`. */
export const cut = (stream, size = 10) => stream.window(tumbling(size)).aggregate({ all: toArray() });

export const contents = async (job, output = 'rows') => (await job.drain(output)).map(({ all }) => all);

/** A source that waits for data, as a message broker does. `put` appends a block to one of its partitions. */
export function topic(count, settings = {}) {
  const logs = Array.from({ length: count }, () => []);
  let news = [];
  return {
    source: source({
      partitions: logs.map((_, partition) => partition),
      async *read(partition, { position = 0, signal }) {
        for (let next = position; !signal.aborted; ) {
          const block = logs[partition][next];
          if (block === 'end') return;
          if (block) yield { ...block, position: ++next };
          else {
            await new Promise((resolve) => {
              news.push(resolve);
              signal.onabort = () => {
                for (const wake of news) wake();
              };
            });
          }
        }
      },
      ...settings,
    }),
    put(partition, block) {
      logs[partition].push(Array.isArray(block) ? { records: block } : block);
      for (const wake of news) wake();
      news = [];
    },
  };
}

/** A bounded source whose partitions are these arrays. */
export const shelves = (arrays, settings = {}) =>
  source({
    partitions: arrays.map((_, partition) => partition),
    bounded: true,
    *read(partition, context) {
      for (let next = context.position ?? 0; next < arrays[partition].length; ) {
        const records = arrays[partition].slice(next, next + Math.min(context.blockSize, 16));
        next += records.length;
        yield { records, position: next };
      }
    },
    ...settings,
  });
