import { aDuration, type Duration, toMs } from '../../core/duration.js';
import { MillraceError } from '../../core/errors.js';
import { aFunction, checkOptions } from '../../core/options.js';
import type { Time } from '../../core/time.js';
import { readTimes, trackWatermarks } from '../../operators/event-time.js';
import type { Stage } from '../../operators/operator.js';
import type { OperatorOptions } from '../../plan/plan.js';
import { after, checkCallback, type NodeRef, operatorRules } from '../graph-builder.js';
import { aFiniteDuration, aPositiveDuration, whereOf } from './options.js';

/** The last argument of `eventTime`. */
export interface EventTimeOptions<T> extends OperatorOptions {
  /**
   * How far a record may lie behind the largest time before it, and still be on time. With `Infinity`,
   * the times of records move no watermark. Default: 0, or `Infinity` if `watermark` is given.
   */
  readonly maxDelay?: Duration;
  /** After this long without a record, a partition's time advances at the clock's pace. Default: never. */
  readonly idleAfter?: Duration;
  /** A time that is further than this past the clock makes a bad record. Default: no limit. */
  readonly maxAhead?: Duration;
  /**
   * A partition is not read while its watermark is further than this ahead of one that it meets.
   * Default: files, arrays and other bounded sources keep level with each other, and no other is held.
   */
  readonly maxDrift?: Duration;
  /**
   * The watermark that a record carries, if any: no later record of its partition has an earlier time.
   * A record that has a watermark and no time is not passed on.
   */
  readonly watermark?: (record: T) => Time | null | undefined;
}

const rules = {
  maxDelay: aDuration,
  idleAfter: aPositiveDuration,
  maxAhead: aFiniteDuration,
  maxDrift: aDuration,
  watermark: aFunction,
};

export function addEventTime<T>(
  node: NodeRef,
  timeOf: (record: T) => unknown,
  options: EventTimeOptions<T> | undefined,
): NodeRef {
  const where = whereOf('eventTime', options);
  checkCallback(where, 'its first argument', timeOf);
  checkOptions(where, options, { ...rules, ...operatorRules });
  if (node.graph.follows(node.id, 'keyBy') || node.graph.follows(node.id, 'window')) {
    throw new MillraceError(
      'INVALID_PLAN',
      `${where} must come before any keyBy or window; move it nearer the source`,
    );
  }
  const { watermark, maxDelay = watermark ? Infinity : 0, idleAfter, maxAhead, maxDrift } = options ?? {};
  if (watermark) checkCallback(where, 'watermark', watermark);
  const settings = {
    maxDelayMs: toMs(maxDelay),
    idleAfterMs: toMs(idleAfter ?? Infinity),
    maxAheadMs: toMs(maxAhead ?? Infinity),
  };
  const stages: Stage[] = [
    { needs: 'block', records: 'same', create: () => readTimes(timeOf, watermark, settings) },
    { needs: 'progress', records: 'same', create: (context) => trackWatermarks(settings, context) },
  ];
  const limits = Object.fromEntries(Object.entries(settings).filter(([, ms]) => ms < Infinity));
  const config = { ...limits, ...(maxDrift !== undefined && { maxDriftMs: toMs(maxDrift) }) };
  return after(node, { kind: 'eventTime', options, rules, config, stages });
}
