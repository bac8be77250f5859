export {
  type Database,
  type DatabaseEvents,
  type DatabaseOptions,
  database,
  type QueryResult,
} from '../sql/database/database.js';
export type { RowChange } from '../sql/database/subscription.js';
export type { SqlError } from '../sql/errors.js';
export { sqlAggregate, sqlFunction } from '../sql/expressions/user-functions.js';
export type { ServeOptions, Server } from '../sql/wire/server.js';
