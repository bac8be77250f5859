import { MillraceError, messageOf } from '../../core/errors.js';
import { fromParcel } from '../../core/parcel.js';
import type { Executor } from '../../core/platform.js';
import { isPromise } from '../../core/promises.js';
import { decode } from '../../mailbox/columns.js';
import type { GraphNode } from '../../plan/graph.js';
import type { Block, Rows } from './batch.js';
import type { Payload } from './mail.js';
import { sourceRows } from './rows.js';

/**
 * Makes rows of what a source put in a block. It yields the promise of a `parse` that is async.
 * `reject` tells whether to go on; if not, the rows end before the one that it was given.
 */
export function* unpack(
  payload: Payload,
  block: Block,
  { name, origin }: GraphNode,
  executor: Executor,
  reject: (text: unknown, error: unknown, index: number) => boolean,
): Generator<PromiseLike<unknown>, Rows> {
  if ('records' in payload) return sourceRows(payload.records);
  if ('encoded' in payload) return sourceRows(decode(payload.encoded));
  const definition = origin?.type === 'source' ? origin.definition : undefined;
  const records: unknown[] = [];
  const indexes: number[] = [];
  let goesOn = true;
  let isOrdered = true;
  let failure: { readonly cause: unknown } | undefined;
  try {
    const parsing = definition?.parse?.(fromParcel(payload.raw), {
      emit(record, index) {
        if (!goesOn) return;
        if (!(index > (indexes.length > 0 ? indexes[indexes.length - 1] : -1) && index < block.size))
          isOrdered = false;
        records.push(record);
        indexes.push(index);
      },
      reject(text, error, index) {
        goesOn &&= reject(text, error, index);
      },
    });
    if (isPromise(parsing)) {
      yield executor.track(Promise.resolve(parsing)).catch((cause) => {
        failure = { cause };
      });
    }
  } catch (cause) {
    failure = { cause };
  }
  if (failure && goesOn) {
    const message = `source "${name}" failed to parse a block: ${messageOf(failure.cause)}`;
    throw new MillraceError('SOURCE_FAILED', message, { operator: name, ...failure });
  }
  if (isOrdered) return sourceRows(records, indexes);
  throw new MillraceError(
    'BAD_SOURCE',
    `source "${name}": parse must give rising indexes below the block's count`,
  );
}
