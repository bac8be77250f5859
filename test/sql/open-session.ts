import type { Database } from 'millrace/sql';
import type { Session, SessionOptions } from '../../src/sql/database/session-contract.js';

/** A session of a database from the build, such as its server would open. The package doesn't export the key. */
export function openSession(db: Database): Session {
  const keys = Object.getOwnPropertySymbols(Object.getPrototypeOf(db));
  const key = keys.find(({ description }) => description === 'connect') as symbol;
  const methods = db as unknown as Record<symbol, (options: SessionOptions) => Session>;
  return methods[key]({ user: 'millrace', files: 'none' });
}
