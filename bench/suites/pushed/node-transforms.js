// An object-mode Transform for each step, fed with `write()`, which waits only for 'drain', and read row
// by row with for-await.
import { once } from 'node:events';
import { Transform } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { isDue, orderNumber, toCharge } from './orders.js';

/** Node's default of 16 objects would stop the writer far more often. */
const options = { objectMode: true, highWaterMark: 1024 };

export async function run(records, consume) {
  const map = new Transform({
    ...options,
    transform(order, _encoding, done) {
      done(null, toCharge(order));
    },
  });
  const filter = new Transform({
    ...options,
    transform(charge, _encoding, done) {
      if (isDue(charge)) this.push(charge);
      done();
    },
  });
  const totals = new Map();
  const runningSum = new Transform({
    ...options,
    transform({ customer, amount }, _encoding, done) {
      const value = (totals.get(customer) ?? 0) + amount;
      totals.set(customer, value);
      done(null, { key: customer, value });
    },
  });

  async function feed() {
    for (let id = 0; id < records; id++) {
      if (!map.write(orderNumber(id))) await once(map, 'drain');
    }
    map.end();
  }
  async function read(rows) {
    for await (const row of rows) consume(row);
  }
  await Promise.all([pipeline(map, filter, runningSum, read), feed()]);
}
