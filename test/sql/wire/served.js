import pg from 'pg';
import { onTestFinished } from 'vitest';
import { CONNECT, database } from '../../../src/sql/database/database.ts';
import { serve } from '../../../src/sql/wire/server.ts';

/** It would run for hours. */
export const ENDLESS = 'SELECT count(*) FROM generate_series(1, 1000000000000)';

/**
 * A database and a server for one test. `nextRun()` resolves when the next statement has started,
 * with `{ ended }`, a promise of its outcome or its error.
 */
export async function served(options = {}) {
  const db = await database({ threads: 0 });
  const runs = { count: 0, announce() {} };
  const watched = (sessionOptions) => {
    const session = db[CONNECT](sessionOptions);
    const execute = session.execute.bind(session);
    session.execute = (...args) => {
      const running = execute(...args);
      runs.count++;
      runs.announce({ ended: running.catch((error) => error) });
      return running;
    };
    return session;
  };
  const server = await serve(watched, { port: 0, ...options }, () => {});
  const config = { host: '127.0.0.1', port: server.port, user: 'ada', database: 'millrace', ssl: false };
  onTestFinished(async () => {
    await server.close();
    await db.close();
  });
  return {
    db,
    server,
    config,
    runs,
    port: server.port,
    nextRun: () => new Promise((announce) => Object.assign(runs, { announce })),
    async connect(more) {
      const client = new pg.Client({ ...config, ...more });
      // The server hangs up on it when the test ends.
      client.on('error', () => {});
      await client.connect();
      return client;
    },
  };
}
