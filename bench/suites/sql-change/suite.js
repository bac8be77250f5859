import { percentile } from '../../harness/percentile.js';
import { atMost, ratio } from '../../harness/targets.js';

const WARM_UP = 500;
const CHANGES = 1000;

/** Ten orders have one customer. Each view's state, and all but the top-N's result, grow with `orders`. */
const VIEWS = {
  join: 'SELECT o.id, o.amount, c.region FROM orders o JOIN customers c ON c.id = o.customer',
  'group-by':
    'SELECT customer, count(*) AS n, sum(amount) AS total, max(amount) AS largest FROM orders GROUP BY customer',
  'top-n': 'SELECT id, amount FROM orders ORDER BY amount DESC, id LIMIT 100',
  over: 'SELECT id, sum(amount) OVER (ORDER BY id ROWS 5 PRECEDING) AS moving FROM orders',
  subquery: `SELECT id FROM orders o WHERE amount > (SELECT avg(amount) FROM orders i WHERE i.customer = o.customer)`,
};

export const contests = Object.entries(VIEWS).map(([name, query]) => ({
  name,
  title: `an UPDATE of one row, until it shows in: ${query}`,
  rounds: 3,
  contestants: { small: (lines) => timed(query, lines / 200), large: (lines) => timed(query, lines / 2) },
  baseline: 'small',
  targets: [atMost(2, ratio('large', 'small'))],
}));

async function timed(query, rows) {
  const { database } = await import('millrace/sql');
  const db = await database({ threads: 2 });
  await db.query(`
    CREATE TABLE orders (id int PRIMARY KEY, customer int, amount int);
    CREATE TABLE customers (id int PRIMARY KEY, region int);
    INSERT INTO orders SELECT i, i / 10, i::bigint * 7919 % 100003 FROM generate_series(0, ${rows - 1}) i;
    INSERT INTO customers SELECT i, i % 50 FROM generate_series(0, ${Math.floor(rows / 10)}) i;
    CREATE MATERIALIZED VIEW v AS ${query}`);
  const times = [];
  for (let i = 0; i < WARM_UP + CHANGES; i++) {
    // Every other change makes the largest amount so far, and so enters the top-N.
    const values = [i % 2 ? 200_000 + i : i, (i * 104_729) % rows];
    const startedAt = performance.now();
    await db.query('UPDATE orders SET amount = $1 WHERE id = $2', values);
    if (i >= WARM_UP) times.push(performance.now() - startedAt);
  }
  const wrong = await db.query(`(TABLE v EXCEPT ALL (${query})) UNION ALL ((${query}) EXCEPT ALL TABLE v)`);
  if (wrong.count > 0) throw new Error(`the view differs from its query in ${wrong.count} rows`);
  await db.close();
  const mean = times.reduce((total, ms) => total + ms) / times.length;
  return {
    figures: { 'median ms': percentile(times, 50), 'mean ms': mean, 'p99 ms': percentile(times, 99) },
  };
}
