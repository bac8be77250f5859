import type { Operator, OperatorContext } from './operator.js';

interface Period {
  readonly start: number;
  count: number;
}

/** Passes on the first `limit` records of each period. One from an earlier period counts in the latest. */
export function sample<T>(limit: number, perMs: number, context: OperatorContext): Operator<T, T> {
  let period: Period = { start: -Infinity, count: 0, ...(context.restored as Period | undefined) };
  return {
    onRecord(record, out) {
      const start = Math.floor(out.time / perMs) * perMs;
      if (start > period.start) period = { start, count: 0 };
      if (period.count >= limit) return;
      period.count++;
      out.emit(record);
    },
    save: () => ({ ...period }),
  };
}
