import { type Duration, toMs } from '../../core/duration.js';
import { MillraceError } from '../../core/errors.js';
import { readTimes, trackWatermarks } from '../../operators/event-time.js';
import type { Stage } from '../../operators/operator.js';
import type { OperatorOptions } from '../../plan/plan.js';
import { after, checkCallback, type NodeRef } from '../graph-builder.js';
import { aFiniteDuration } from './options.js';

/** The last argument of `eventTime`. */
export interface EventTimeOptions<_T> extends OperatorOptions {
  /** How far a record may lie behind the largest time before it, and still be on time. Default: 0. */
  readonly maxDelay?: Duration;
}

export function addEventTime<T>(
  node: NodeRef,
  timeOf: (record: T) => unknown,
  options: EventTimeOptions<T> | undefined,
): NodeRef {
  checkCallback('eventTime', 'its first argument', timeOf);
  if (node.graph.follows(node.id, 'keyBy') || node.graph.follows(node.id, 'window')) {
    throw new MillraceError(
      'INVALID_PLAN',
      'eventTime must come before any keyBy or window; move it nearer the source',
    );
  }
  const maxDelayMs = toMs(options?.maxDelay ?? 0);
  const stages: Stage[] = [
    { needs: 'block', records: 'same', create: () => readTimes(timeOf) },
    { needs: 'progress', records: 'same', create: (context) => trackWatermarks(maxDelayMs, context) },
  ];
  return after(node, {
    kind: 'eventTime',
    options,
    rules: { maxDelay: aFiniteDuration },
    config: { maxDelayMs },
    stages,
  });
}
