// An input fed with `await send()`, with `threads: 0`, whose output is read row by row with for-await.
import { pipeline } from 'millrace';
import { isDue, orderNumber, toCharge } from './orders.js';

const billing = pipeline(import.meta.url, (flow) => {
  const orders = flow.input();
  const totals = orders
    .map(toCharge)
    .filter(isDue)
    .keyBy((charge) => charge.customer)
    .scan(
      () => 0,
      (total, charge) => total + charge.amount,
    );
  return { orders, totals };
});

export async function run(records, consume) {
  const job = await billing.start(undefined, { threads: 0 });
  const { orders } = job.inputs;

  async function feed() {
    for (let id = 0; id < records; id++) await orders.send(orderNumber(id));
    await orders.end();
  }
  async function read() {
    for await (const row of job.outputs.totals) consume(row);
  }
  await Promise.all([feed(), read()]);
}
