// The main job in SQL, from a file to a file.
import { database } from 'millrace/sql';
import { MAX_DELAY_MS, WINDOW_MS } from '../main/rules.js';

const quoted = (text) => `'${text.replaceAll("'", "''")}'`;

/** Gives the time at which the file was whole, so that shutting down is not charged. */
export async function run({ path, output }, options) {
  const db = await database(options);
  await db.query(`
    CREATE SOURCE events (
      time bigint, key varchar, amount int, type varchar,
      WATERMARK FOR time AS time - ${MAX_DELAY_MS}
    ) WITH (connector = 'file', path = ${quoted(path)});

    CREATE SINK totals AS
      SELECT key, window_start AS start, window_end AS "end", count(*) AS n, sum(amount) AS total
      FROM TUMBLE(events, time, ${WINDOW_MS})
      WHERE type <> 'test'
      GROUP BY key, window_start, window_end
      EMIT ON WINDOW CLOSE
    WITH (connector = 'file', path = ${quoted(output)});

    FLUSH`);
  const endedAt = performance.now();
  await db.close();
  return endedAt;
}
