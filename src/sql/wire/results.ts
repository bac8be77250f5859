/** The messages that carry what a statement gives. */
import type { Outcome } from '../database/session-contract.js';
import { SqlError } from '../errors.js';
import { oidOf, sizeOf } from '../pg-catalog/type-oids.js';
import { toText } from '../values/text.js';
import type { Field, Row, Value } from '../values/types.js';
import { writeBinary } from './binary.js';
import type { Outbox } from './outbox.js';

/** For each column, whether it is sent in binary. Those left out are sent as text. */
export type Formats = readonly boolean[];

export function sendColumns(out: Outbox, columns: readonly Field[] | undefined, formats: Formats = []): void {
  out.message(columns ? 'T' : 'n', () => {
    if (!columns) return;
    out.int16(columns.length);
    for (const [i, { name, type }] of columns.entries()) {
      // It names no table and no column of one, and has no modifier.
      out.string(name).int32(0).int16(0).int32(oidOf(type)).int16(sizeOf(type)).int32(-1);
      out.int16(formats[i] ? 1 : 0);
    }
  });
}

export async function sendRows(
  out: Outbox,
  { command, columns = [] }: Outcome,
  rows: readonly Row[],
  formats: Formats,
  signal: AbortSignal,
): Promise<void> {
  const writers = columns.map(({ type }, i): ((value: Value) => void) =>
    formats[i] ? (value) => writeBinary(out, type, value) : (value) => out.text(toText(type, value)),
  );
  for (const row of rows) {
    out.message('D', () => {
      out.int16(writers.length);
      for (let i = 0; i < writers.length; i++) {
        if (row[i] === null) out.int32(-1);
        else out.sized(() => writers[i](row[i]));
      }
    });
    if (!out.isFull) continue;
    await out.pace();
    // A write is committed by now, and must not seem to have failed.
    if (signal.aborted && command === 'SELECT')
      throw new SqlError('query_canceled', 'the statement was cancelled');
  }
}

export function sendCompletion(out: Outbox, command: string, count: number | undefined): void {
  const isCounted = ['SELECT', 'INSERT', 'UPDATE', 'DELETE'].includes(command);
  const words = command === 'INSERT' ? 'INSERT 0' : command;
  out.message('C', () => out.string(isCounted ? `${words} ${count ?? 0}` : words));
}
