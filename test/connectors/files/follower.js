// Drives one followed partition. It reads only while a test waits for it, like a job under backpressure.
import { onTestFinished } from 'vitest';
import { SOURCE } from '../../../src/core/source.js';
import { entriesOf } from './driver.js';

/** Starts as a job would in a new process, from `position` if there is one. */
export async function follow(source, { position, blockSize = 1000 } = {}) {
  const definition = source[SOURCE];
  const partitions = await definition.partitions();
  const partition = position
    ? await definition.findPartition(position, { partitions, positions: [position], ended: false, warn() {} })
    : partitions[0];
  const controller = new AbortController();
  const warnings = [];
  const warn = ({ code, message }) => warnings.push(`${code} ${message}`);
  const blocks = definition.read(partition, { position, blockSize, warn, signal: controller.signal });
  let pending;

  const follower = {
    position,
    warnings,
    /** Lets it read on in the background, up to its next block. */
    wake() {
      pending ??= blocks.next();
      return pending;
    },
    /** The records of the next block. A rejected line is given as its problem. */
    async block() {
      const { value } = await follower.wake();
      pending = undefined;
      follower.position = JSON.parse(JSON.stringify(value.position));
      return (await entriesOf(definition, value)).map((entry) => entry.problem ?? entry.record);
    },
    /** Whole blocks, until they hold at least `count` records. */
    async take(count) {
      const records = [];
      while (records.length < count) records.push(...(await follower.block()));
      return records;
    },
    async stop() {
      controller.abort();
      await blocks.return();
    },
  };
  onTestFinished(follower.stop);
  return follower;
}
