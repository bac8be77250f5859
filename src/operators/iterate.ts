/**
 * A loop takes each record to its fixpoint before it takes the next. So no record is ever on its way
 * back when a barrier comes, and the answer does not depend on threads or batches.
 */
import { MillraceError } from '../core/errors.js';
import { LoopBody, type LoopStep } from './loop-body.js';
import type { Operator, OperatorContext } from './operator.js';

export interface Loop {
  readonly steps: readonly LoopStep[];
  /** The steps whose records go round again, and leave the loop. */
  readonly again: number;
  readonly done: number;
  readonly maxRounds: number;
}

/** A round is held in memory, and one that doubles each time would fill it long before `maxRounds`. */
const MAX_ROUND_RECORDS = 1_000_000;

/** For a body with no state. A record that throws is skipped whole, with all that it had led to. */
export function iterate(loop: Loop, context: OperatorContext): Operator<unknown, unknown> {
  const body = new LoopBody(loop.steps, context);
  const rethrow = (_record: unknown, error: unknown): never => {
    throw error;
  };
  return { expand: (record) => rounds(loop, body, record, rethrow) };
}

/** For a body with state, which earlier rounds have changed. Only the record that throws there is skipped. */
export function iterateWithState(loop: Loop, context: OperatorContext): Operator<unknown, unknown> {
  const body = new LoopBody(loop.steps, context);
  return {
    onRecord(record, out) {
      body.enter(out);
      for (const result of rounds(loop, body, record, (inner, error) => out.reject(inner, error))) {
        out.emitFreely(result, out.time, out.watermark);
        out.keepEmitted();
      }
    },
    dueAt: () => body.dueAt(),
    onWatermark(watermark, out) {
      body.passTime(watermark);
      out.advance(watermark);
    },
    save: () => body.save(),
  };
}

function* rounds(
  { again, done, maxRounds }: Loop,
  body: LoopBody,
  record: unknown,
  onThrow: (record: unknown, error: unknown) => void,
): Generator<unknown> {
  let items: Parameters<LoopBody['run']>[0] = [{ record, key: null }];
  for (let round = 0; items.length > 0; round++) {
    if (round === maxRounds) {
      throw new MillraceError('BAD_RECORD', `it was still going round after ${maxRounds} rounds (maxRounds)`);
    }
    if (items.length > MAX_ROUND_RECORDS) {
      throw new MillraceError('BAD_RECORD', `it led to more than ${MAX_ROUND_RECORDS} records in one round`);
    }
    const results = body.run(items, onThrow);
    for (const item of results[done]) yield item.record;
    items = results[again];
  }
}
