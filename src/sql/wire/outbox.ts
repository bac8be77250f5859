import { once } from 'node:events';
import type { Socket } from 'node:net';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { messageOf } from '../../core/errors.js';
import { isSqlError, SqlError } from '../errors.js';
import { Writer } from './writer.js';

const BATCH_BYTES = 64 * 1024;
/** How long one connection keeps the thread before others have a turn. */
const SLICE_MS = 10;

/** Gathers the messages for a client, and sends them no faster than it reads. */
export class Outbox extends Writer {
  private sliceEnd = 0;

  constructor(
    private readonly socket: Socket,
    private readonly ended: AbortSignal,
  ) {
    super();
  }

  get isFull(): boolean {
    return this.length >= BATCH_BYTES;
  }

  flush(): void {
    const bytes = this.take();
    if (bytes.length > 0 && this.socket.writable) this.socket.write(bytes);
  }

  /** To be awaited between pieces of work. It throws if the connection has ended. */
  async pace(): Promise<void> {
    if (this.isFull) this.flush();
    if (this.socket.writableNeedDrain)
      await once(this.socket, 'drain', { signal: this.ended }).catch(() => {});
    if (performance.now() >= this.sliceEnd) {
      await nextTurn();
      this.sliceEnd = performance.now() + SLICE_MS;
    }
    this.ended.throwIfAborted();
  }

  /** `text` is that of the statement, if the error may have a place in it. */
  error(severity: 'ERROR' | 'FATAL', thrown: unknown, text?: string): void {
    const error = isSqlError(thrown) ? thrown : new SqlError('internal_error', messageOf(thrown));
    const { sqlState, reason, hint, at } = error;
    const position =
      text === undefined || at === undefined ? undefined : String(charactersBefore(text, at) + 1);
    this.report('E', { S: severity, V: severity, C: sqlState, M: reason, H: hint, P: position });
    this.flush();
  }

  notice(text: string): void {
    this.report('N', { S: 'NOTICE', V: 'NOTICE', C: '00000', M: text });
  }

  private report(type: string, fields: Readonly<Record<string, string | undefined>>): void {
    this.message(type, () => {
      for (const [code, value] of Object.entries(fields))
        if (value !== undefined) this.text(code).string(value);
      this.byte(0);
    });
  }
}

function charactersBefore(text: string, at: number): number {
  let count = 0;
  for (let i = 0; i < at; i += (text.codePointAt(i) ?? 0) > 0xffff ? 2 : 1) count++;
  return count;
}
