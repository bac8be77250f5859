import type { Socket } from 'node:net';
import { SqlError } from '../errors.js';
import { Body, violation } from './body.js';

/** How much is read while nobody waits for it. Reading on is how we learn that a busy client has gone. */
const READ_AHEAD_BYTES = 64 * 1024;

const NOTHING = Buffer.alloc(0);

export interface Message {
  readonly type: string;
  readonly body: Body;
}

/** Cuts what a client sends into messages. It grows with the bytes that come, not with a length that is claimed. */
export class Inbox {
  private buffer: Buffer = NOTHING;
  private start = 0;
  private end = 0;
  private wanted = 0;
  private wake = (): void => {};

  constructor(
    private readonly socket: Socket,
    /** Once it is aborted, reads throw its reason, and what still comes is thrown away. */
    private readonly ended: AbortSignal,
  ) {
    socket.on('data', (chunk) => this.receive(chunk));
    ended.addEventListener('abort', () => {
      this.hold(NOTHING, 0);
      this.wake();
      socket.resume();
    });
  }

  /** A message of the start-up, which has no type. Absent if these bytes are of another protocol, such as HTTP. */
  async opening(maxBytes: number): Promise<Body | undefined> {
    const length = (await this.take(4)).readUInt32BE();
    return length < 8 || length > maxBytes ? undefined : new Body(await this.take(length - 4));
  }

  /** If it throws, the place of the next message is lost. `types` has a letter for each that may come. */
  async message(types: string, maxBytes: number): Promise<Message> {
    const head = await this.take(5);
    const type = String.fromCharCode(head[0]);
    const length = head.readUInt32BE(1);
    if (!types.includes(type))
      throw violation(`a message of type ${JSON.stringify(type)} is not expected here`);
    if (length < 4) throw violation(`a message cannot have a length of ${length}`);
    if (length > maxBytes) {
      const reason = `a message may have at most ${maxBytes.toLocaleString('en')} bytes`;
      throw new SqlError('program_limit_exceeded', reason);
    }
    return { type, body: new Body(await this.take(length - 4)) };
  }

  private async take(count: number): Promise<Buffer> {
    this.ended.throwIfAborted();
    if (this.end - this.start < count) {
      this.wanted = count;
      this.socket.resume();
      await new Promise<void>((resolve) => {
        this.wake = resolve;
      });
      this.wanted = 0;
      this.ended.throwIfAborted();
    }
    const bytes = this.buffer.subarray(this.start, this.start + count);
    this.start += count;
    if (this.start === this.end) this.hold(NOTHING, 0);
    if (this.end - this.start < READ_AHEAD_BYTES) this.socket.resume();
    return bytes;
  }

  private receive(chunk: Buffer): void {
    if (this.ended.aborted) return;
    if (this.start === this.end) this.hold(chunk, chunk.length);
    else this.append(chunk);
    const held = this.end - this.start;
    if (held >= this.wanted) this.wake();
    if (held >= Math.max(this.wanted, READ_AHEAD_BYTES)) this.socket.pause();
  }

  /** Doubling keeps the copying linear. Bytes that were handed out are never written over. */
  private append(chunk: Buffer): void {
    if (this.end + chunk.length > this.buffer.length) {
      const held = this.end - this.start;
      const room = Math.min(2 * held, Math.max(this.wanted, 2 * READ_AHEAD_BYTES, held));
      const larger = Buffer.allocUnsafe(room + chunk.length);
      this.hold(larger, this.buffer.copy(larger, 0, this.start, this.end));
    }
    this.end += chunk.copy(this.buffer, this.end);
  }

  private hold(buffer: Buffer, end: number): void {
    this.buffer = buffer;
    this.start = 0;
    this.end = end;
  }
}
