import type { Operator, OperatorContext, Output } from './operator.js';

/** Passes on the first `limit` records, and then ends the stream. */
export function take<T>(limit: number, context: OperatorContext): Operator<T, T> {
  let taken = (context.restored as number | undefined) ?? 0;

  function endIfDone(out: Output<T>): void {
    if (taken < limit) return;
    out.advance(Infinity);
    context.finish();
  }

  return {
    onBlockStart: endIfDone,
    onRecord(record, out) {
      if (taken === limit) return;
      taken++;
      out.emit(record);
      endIfDone(out);
    },
    onWatermark(watermark, out) {
      if (taken < limit) out.advance(watermark);
    },
    save: () => taken,
  };
}
