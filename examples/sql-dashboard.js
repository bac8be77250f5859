// A dashboard of orders: a view on a view, and a subscription that hears when the best shop changes.
//   node examples/sql-dashboard.js [stateDir]    With a stateDir, each run adds to the orders of the last.
import { database } from 'millrace/sql';

const db = await database({ stateDir: process.argv[2] });
await db.query(`
  CREATE TABLE IF NOT EXISTS orders (
    id text PRIMARY KEY DEFAULT gen_random_uuid(),
    shop text NOT NULL,
    amount numeric(10, 2) NOT NULL,
    is_refunded boolean DEFAULT false
  );
  CREATE MATERIALIZED VIEW IF NOT EXISTS sales AS
    SELECT shop, count(*) AS orders, sum(amount) AS total FROM orders WHERE NOT is_refunded GROUP BY shop;
  CREATE MATERIALIZED VIEW IF NOT EXISTS best_shop AS
    SELECT shop, total FROM sales ORDER BY total DESC LIMIT 1`);

async function announceBest() {
  for await (const { row, weight } of db.subscribe('best_shop')) {
    if (weight > 0) console.log(`best: ${row.shop} with ${row.total}`);
  }
}

async function order(shop, amount) {
  const text = 'INSERT INTO orders (shop, amount) VALUES ($1, $2) RETURNING id';
  return (await db.query(text, [shop, amount])).rows[0].id;
}

const announcing = announceBest();
await order('north', 30);
const large = await order('south', 99.5);
await order('south', 12);
await db.query('UPDATE orders SET is_refunded = true WHERE id = $1', [large]);

const { rows } = await db.query('SELECT * FROM sales ORDER BY shop');
await db.close();
await announcing;
for (const { shop, orders, total } of rows) console.log(`${shop}: ${orders} for ${total}`);
