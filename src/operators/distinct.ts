import { Expiry, expiring } from './expiry.js';
import type { Operator, OperatorContext, Output } from './operator.js';

const NO_VALUES: readonly never[] = [];

/** Passes on the first record of each key. */
export function distinct<T>(ttlMs: number | undefined, context: OperatorContext): Operator<T, T> {
  const seen = context.store<never>(0);

  function apply(record: T, out: Output<T>): void {
    const slot = seen.slot(0);
    if (slot.find(out.key) >= 0) return;
    slot.add(out.key, NO_VALUES);
    out.emit(record);
  }

  return ttlMs === undefined ? { onRecord: apply } : expiring(apply, new Expiry(ttlMs, seen, context));
}
