/** `millrace serve` */
import { once } from 'node:events';
import { messageOf } from '../core/errors.js';
import { type DatabaseFlags, open } from './open-database.js';
import { stopRequests } from './terminal.js';

export interface ServeFlags extends DatabaseFlags {
  readonly port: number;
  readonly host: string;
  readonly files?: string;
}

export async function runServe(flags: ServeFlags): Promise<void> {
  const { port, host, files } = flags;
  const password = process.env.MILLRACE_PASSWORD;
  const stop = stopRequests();
  const db = await open(flags);
  try {
    const options = { port, host, ...(files && { files }), ...(password !== undefined && { password }) };
    const server = await db.serve(options).catch((cause) => {
      const message = messageOf(cause);
      throw message.includes('password')
        ? new Error(`${message}\nIt is read from MILLRACE_PASSWORD.`)
        : cause;
    });
    const address = server.host.includes(':') ? `[${server.host}]` : server.host;
    process.stdout.write(`millrace is listening on ${address}:${server.port}\n`);
    if (!stop.aborted) await once(stop, 'abort');
  } finally {
    await db.close();
  }
}
