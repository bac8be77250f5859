import pg from 'pg';
import { open } from '../database/open.js';

/** A database and its server, which close with the test. */
export async function served(options = {}) {
  const { db } = await open();
  const { port } = await db.serve({ port: 0, ...options });
  const config = { host: '127.0.0.1', port, user: 'ada', database: 'millrace', ssl: false };
  async function connect(more) {
    const client = new pg.Client({ ...config, ...more });
    // The server hangs up on it when the test ends.
    client.on('error', () => {});
    await client.connect();
    return client;
  }
  return { db, port, config, connect };
}
