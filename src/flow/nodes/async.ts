/** The nodes behind `mapAsync`, `offload` and `throttle`. */
import type { Duration } from '../../core/duration.js';
import type { OperatorOptions } from '../../plan/plan.js';
import type { NodeRef } from '../graph-builder.js';

export interface CallContext {
  readonly signal: AbortSignal;
}
export interface MapAsyncOptions extends OperatorOptions {}
export interface OffloadOptions extends OperatorOptions {}

export function addMapAsync<T>(
  node: NodeRef,
  call: (record: T, context: CallContext) => unknown,
  options: MapAsyncOptions | undefined,
): NodeRef {
  throw new Error('addMapAsync is not built');
}
export function addOffload<T>(
  node: NodeRef,
  work: (record: T) => unknown,
  options: OffloadOptions | undefined,
): NodeRef {
  throw new Error('addOffload is not built');
}
export function addThrottle(
  node: NodeRef,
  limit: number,
  per: Duration,
  options: OperatorOptions | undefined,
): NodeRef {
  throw new Error('addThrottle is not built');
}
