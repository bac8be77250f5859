import type { Socket } from 'node:net';
import type { Session } from '../database/session-contract.js';
import { SqlError } from '../errors.js';
import { MAX_MESSAGE_BYTES } from '../limits.js';
import { Conversation, MESSAGE_TYPES } from './conversation.js';
import { Inbox } from './inbox.js';
import { PROBE_INTERVAL_MS, STARTUP_TIMEOUT_MS } from './limits.js';
import { Outbox } from './outbox.js';
import type { Verifier } from './scram.js';
import { applyParameters, authenticate, readOpening } from './startup.js';

/** How long a client has to read our last words. Closing on bytes that are unread would reset the connection. */
const LINGER_MS = 1000;

/** What a connection needs of its server. */
export interface Host {
  readonly verifier: Verifier | undefined;
  /** Throws if the server is full. `key` is what a request to cancel must show. */
  admit(connection: Connection, user: string): { readonly session: Session; readonly key: Buffer };
  cancel(key: Buffer): void;
  /** Called once, as soon as it has no more work to do. */
  release(connection: Connection): void;
}

/** One client, from its first byte to its last. Whatever goes wrong here ends this connection alone. */
export class Connection {
  private readonly ending = new AbortController();
  private readonly inbox: Inbox;
  private readonly out: Outbox;
  private conversation: Conversation | undefined;
  private timer: NodeJS.Timeout;
  private probes: NodeJS.Timeout | undefined;

  constructor(
    private readonly socket: Socket,
    private readonly host: Host,
  ) {
    this.inbox = new Inbox(socket, this.ending.signal);
    this.out = new Outbox(socket, this.ending.signal);
    this.timer = setTimeout(
      () => this.end(new SqlError('query_canceled', 'the start-up took too long')),
      STARTUP_TIMEOUT_MS,
    );
    socket.on('error', () => this.end());
    socket.on('end', () => this.end());
    socket.on('close', () => {
      this.end();
      clearTimeout(this.timer);
      clearInterval(this.probes);
    });
    // The end of a connection can't be seen behind bytes that are unread, but a write to it fails.
    socket.on('pause', () => {
      this.probes ??= setInterval(() => this.probe(), PROBE_INTERVAL_MS);
    });
  }

  /** Never rejects. */
  async run(): Promise<void> {
    try {
      await this.start();
      while (this.conversation) {
        const message = await this.inbox.message(MESSAGE_TYPES, MAX_MESSAGE_BYTES);
        if (message.type === 'X') break;
        await this.conversation.answer(message);
        await this.out.pace();
      }
      this.end();
    } catch (error) {
      this.end(error);
    }
  }

  cancel(): void {
    this.conversation?.cancel();
  }

  /** Cancels its statement and hangs up, telling the client of `error` if there is one. */
  end(error?: unknown): void {
    if (this.ending.signal.aborted) return;
    if (error !== undefined) this.out.error('FATAL', error);
    this.ending.abort();
    this.cancel();
    this.host.release(this);
    this.socket.end();
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.socket.destroy(), LINGER_MS);
  }

  /** The same, without waiting for the client. */
  destroy(error: unknown): void {
    this.end(error);
    this.socket.destroy();
  }

  private probe(): void {
    if (this.socket.isPaused() && this.socket.writableLength === 0) this.conversation?.sayNothingNew();
  }

  private async start(): Promise<void> {
    const { inbox, out, host } = this;
    const opening = await readOpening(inbox, out);
    if (opening.kind === 'cancel') host.cancel(opening.key);
    if (opening.kind !== 'start') return;
    await authenticate(inbox, out, opening.user, host.verifier);
    this.ending.signal.throwIfAborted();
    const { session, key } = host.admit(this, opening.user);
    clearTimeout(this.timer);
    await applyParameters(opening.parameters, session, out);
    this.conversation = new Conversation(session, out);
    this.conversation.greet(opening.user, key);
  }
}
