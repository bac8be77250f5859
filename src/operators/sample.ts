import type { Operator, OperatorContext } from './operator.js';

/** Passes on the first `limit` records of each period. Its count is kept until the watermark reaches its end. */
export function sample<T>(limit: number, perMs: number, context: OperatorContext): Operator<T, T> {
  const counts = context.store<number>(1);
  return {
    onRecord(record, out) {
      const end = (Math.floor(out.time / perMs) + 1) * perMs;
      if (end <= out.watermark) return out.countLate(out.watermark - end + 1);
      const slot = counts.slot(end);
      const entry = slot.edit(null);
      if (entry < 0) slot.add(null, [1]);
      else if (slot.values[entry]++ >= limit) return;
      out.emit(record);
    },
    onWatermark(watermark, out) {
      while (counts.firstSlot() <= Math.min(watermark, Number.MAX_VALUE)) Array.from(counts.takeFirstSlot());
      out.advance(watermark);
    },
  };
}
