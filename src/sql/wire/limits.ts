/** What a server allows its clients. docs/sql-server.md states the same figures. */

/** Of a message from a client that has not yet been let in. */
export const MAX_STARTUP_BYTES = 10_000;
/** From connecting until being let in. */
export const STARTUP_TIMEOUT_MS = 30_000;
/** How often a client that is not being read is written to, to learn whether it is still there. */
export const PROBE_INTERVAL_MS = 1000;
export const DEFAULT_MAX_CONNECTIONS = 100;
/** How many more than `maxConnections` may be starting up. One more makes the oldest give way. */
export const SPARE_STARTUPS = 100;
/** These are for each connection. */
export const MAX_STATEMENTS = 10_000;
export const MAX_PORTALS = 100;
/** Of its named statements together, and again of its named portals. */
export const MAX_KEPT_BYTES = 32 * 1024 * 1024;
