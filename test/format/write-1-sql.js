// How `format-1-sql` was made: run this file with the directory's path. It is never made again.
import { database } from 'millrace/sql';
import { FIRST_RUN } from './program-1-sql.js';

const db = await database({ stateDir: process.argv[2], threads: 0 });
await db.query(FIRST_RUN);
await db.close();
