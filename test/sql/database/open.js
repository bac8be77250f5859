import { database } from 'millrace/sql';
import { onTestFinished } from 'vitest';

/** A database that closes with the test, on which `script` has run. `rows` gives arrays of values. */
export async function open(script = '', options = {}) {
  const db = await database({ threads: 0, ...options });
  onTestFinished(() => db.close());
  await db.query(script);
  const rows = async (text, values) => (await db.query(text, values)).rows.map((row) => Object.values(row));
  const failure = (text, values) =>
    db.query(text, values).then(
      () => undefined,
      (error) => error,
    );
  return { db, rows, failure };
}
