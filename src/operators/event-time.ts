/**
 * Event time takes two stages. The first reads times, and may take blocks in any order. The second
 * hears the largest times of all blocks in order, so it can give each record its exact watermark.
 */
import { MillraceError, show } from '../core/errors.js';
import { toEpochMs } from '../core/time.js';
import type { Operator, OperatorContext, Output } from './operator.js';

/** As seconds, these are the years 2001 to 2286. As milliseconds, they are early in 1970. */
const SECONDS_RANGE = { from: 1e9, to: 1e10 };

/** Gives each record its time. In place of watermarks, it passes on the largest time in the block so far. */
export function readTimes<T>(timeOf: (record: T) => unknown): Operator<T, T> {
  let largest = -Infinity;
  return {
    onBlockStart() {
      largest = -Infinity;
    },
    onRecord(record, out) {
      const given = timeOf(record);
      const time = toEpochMs(given);
      if (Number.isNaN(time)) {
        const expected = 'epoch milliseconds, a Date or an ISO 8601 string';
        throw new MillraceError('BAD_RECORD', `a time must be ${expected}, got ${show(given)}`);
      }
      out.emitWithTime(record, time);
      if (time > largest) {
        largest = time;
        out.advance(time);
      }
    },
    onWatermark(watermark, out) {
      if (watermark === Infinity) out.advance(Infinity); // The stream has ended, as after a `take`.
    },
  };
}

/** A record's watermark is the largest time before it in its partition, less `maxDelayMs`. */
export function trackWatermarks<T>(maxDelayMs: number, context: OperatorContext): Operator<T, T> {
  // Watermarks are saved, not times, so that a larger `maxDelay` can't open closed windows again.
  // They are never `Infinity`: a partition that has ended may go on in the job's next run.
  const seen = new Map(context.restored as [number, number][] | undefined);
  const largestOf = new Map(
    context.partitions.map(({ number }) => [number, (seen.get(number) ?? -Infinity) + maxDelayMs]),
  );
  const open = new Set(context.partitions.filter(({ ended }) => !ended).map(({ number }) => number));
  // Of the partition whose block is in hand, and the least among the others.
  const block = { largest: -Infinity, others: -Infinity };
  let announced = -Infinity;

  function checkUnit(time: number): void {
    if (time < SECONDS_RANGE.from || time >= SECONDS_RANGE.to) return;
    const date = new Date(time).toISOString().slice(0, 10);
    context.warn(
      'SUSPICIOUS_TIME',
      `the time ${time} is on ${date}. If it counts seconds, multiply it by 1000`,
    );
  }

  function announce(out: Output<T>): void {
    const watermark = Math.min(block.largest, block.others) - maxDelayMs;
    if (watermark <= announced) return;
    announced = watermark;
    out.advance(watermark);
  }

  return {
    onBlockStart({ block: { partition } }) {
      block.largest = largestOf.get(partition) ?? -Infinity;
      block.others = Infinity;
      for (const other of open) {
        if (other !== partition) block.others = Math.min(block.others, largestOf.get(other) as number);
      }
    },
    onRecord(record, out) {
      out.emitWithWatermark(record, block.largest - maxDelayMs);
      const { time } = out;
      if (time > block.largest) block.largest = time;
    },
    onWatermark(time, out) {
      if (time === Infinity) block.others = Infinity;
      if (time > block.largest) block.largest = time;
      if (announced === -Infinity) checkUnit(time);
      announce(out);
    },
    onBlockEnd(out) {
      const { partition, ends } = out.block;
      if (largestOf.has(partition) && block.largest < Infinity) largestOf.set(partition, block.largest);
      if (ends !== 'nothing') open.delete(partition);
      if (!open.has(partition)) block.largest = Infinity;
      if (ends === 'job') block.others = Infinity;
      announce(out);
    },
    save: () => Array.from(largestOf, ([number, largest]) => [number, largest - maxDelayMs]),
  };
}
