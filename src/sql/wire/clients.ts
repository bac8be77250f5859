import { randomBytes, timingSafeEqual } from 'node:crypto';
import type { Socket } from 'node:net';
import type { Session } from '../database/session-contract.js';
import { SqlError } from '../errors.js';
import { Connection, type Host } from './connection.js';
import { SPARE_STARTUPS } from './limits.js';
import type { Verifier } from './scram.js';

/** A process id and a secret, of four bytes each. */
const KEY_BYTES = 8;

/** The connections of one server. */
export class Clients implements Host {
  /** With what resolves when the socket has closed. */
  private readonly all = new Map<Connection, Promise<void>>();
  /** Those that are not in, or are no longer, oldest first. They take no place, so a full server can be asked to cancel. */
  private readonly outside = new Set<Connection>();
  /** Those that are in, with their keys. */
  private readonly admitted = new Map<Connection, Buffer>();

  constructor(
    private readonly connect: (user: string) => Session,
    readonly verifier: Verifier | undefined,
    private readonly maxConnections: number,
  ) {}

  accept(socket: Socket): void {
    for (const oldest of this.outside) {
      if (this.outside.size < this.maxConnections + SPARE_STARTUPS) break;
      oldest.destroy(new SqlError('too_many_connections', 'too many connections are starting up'));
      this.outside.delete(oldest);
    }
    const connection = new Connection(socket, this);
    const closed = new Promise((resolve) => socket.once('close', resolve)).then(() => {
      this.all.delete(connection);
      this.outside.delete(connection);
    });
    this.all.set(connection, closed);
    this.outside.add(connection);
    void connection.run();
  }

  admit(connection: Connection, user: string): { readonly session: Session; readonly key: Buffer } {
    if (this.admitted.size >= this.maxConnections) {
      const reason = `the server takes at most ${this.maxConnections} connections`;
      throw new SqlError('too_many_connections', reason);
    }
    const session = this.connect(user);
    const key = randomBytes(KEY_BYTES);
    // A process id is positive.
    key[0] &= 0x7f;
    this.outside.delete(connection);
    this.admitted.set(connection, key);
    return { session, key };
  }

  cancel(given: Buffer): void {
    if (given.length !== KEY_BYTES) return;
    for (const [connection, key] of this.admitted) if (timingSafeEqual(key, given)) connection.cancel();
  }

  release(connection: Connection): void {
    if (this.admitted.delete(connection)) this.outside.add(connection);
  }

  async close(): Promise<void> {
    const reason = new SqlError('admin_shutdown', 'the server is closing');
    for (const connection of this.all.keys()) connection.destroy(reason);
    await Promise.all(this.all.values());
  }
}
