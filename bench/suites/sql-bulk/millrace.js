// Each batch is one statement, which has committed, and shows in the view, before the next begins.
import { database } from 'millrace/sql';
import { DELETES, INSERTS, ORDERS_PER_CUSTOMER, UPDATES } from './workload.js';

const VIEWS = {
  join: 'SELECT o.id AS a, o.amount AS b, c.region AS c FROM orders o JOIN customers c ON c.id = o.customer',
  'group-by': 'SELECT customer AS a, count(*) AS b, sum(amount) AS c FROM orders GROUP BY customer',
  'top-n': `SELECT id AS a, amount AS b, customer AS c FROM (
    SELECT *, row_number() OVER (PARTITION BY customer ORDER BY amount DESC, id) AS n FROM orders) WHERE n <= 3`,
  'join-group-by': `SELECT region AS a, count(*) AS b, sum(amount) AS c
    FROM orders o JOIN customers c ON c.id = o.customer GROUP BY region`,
};

export async function prepare(view, orders, threads) {
  const db = await database({ threads });
  const customers = orders / ORDERS_PER_CUSTOMER;
  await db.query(`
    CREATE TABLE orders (id int PRIMARY KEY, customer int, amount int);
    CREATE TABLE customers (id int PRIMARY KEY, region int);
    CREATE MATERIALIZED VIEW v AS ${VIEWS[view]};
    INSERT INTO customers SELECT i, i % 50 FROM generate_series(0, ${customers - 1}) i`);
  return {
    async run() {
      const size = orders / INSERTS;
      for (let from = 0; from < orders; from += size) {
        await db.query(
          'INSERT INTO orders SELECT i, i % $1, i::bigint * 7919 % 100003 FROM generate_series($2::int, $3::int) i',
          [customers, from, from + size - 1],
        );
      }
      for (const digit of UPDATES)
        await db.query('UPDATE orders SET amount = amount / 2 WHERE id % 10 = $1', [digit]);
      for (const digit of DELETES) await db.query('DELETE FROM orders WHERE id % 10 = $1', [digit]);
    },
    async rows() {
      const { rows } = await db.query('TABLE v');
      await db.close();
      return rows.map(({ a, b, c }) => [a, b, c].map(Number));
    },
  };
}
