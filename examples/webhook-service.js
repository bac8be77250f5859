// A web service that takes orders by webhook, and never loses one that it has acknowledged.
//   node examples/webhook-service.js [port] [stateDir]
//   curl -H 'content-type: application/json' -d '{"customer":"ada","amount":1200}' 127.0.0.1:3000/orders
//   curl 127.0.0.1:3000/top       the ten best customers
//   curl -N 127.0.0.1:3000/alerts each large order, as a server-sent event
import { Readable } from 'node:stream';
import { count, inWorker, pipeline, sum } from 'millrace';

const LARGE_AMOUNT = 1000;

const billing = pipeline(import.meta.url, (flow, { capacity }) => {
  // With 'fail', a full input refuses a record at once, so that requests don't pile up in memory.
  const orders = flow.input({ capacity, overflow: 'fail' });
  const totals = orders
    .keyBy((order) => order.customer)
    .aggregate({ orders: count(), spent: sum((order) => order.amount) }, { name: 'totals' });
  return {
    orders,
    best: totals.top(10, (row) => row.spent, { name: 'best' }),
    large: orders.filter((order) => order.amount >= LARGE_AMOUNT).live(),
  };
});

const ORDER = {
  type: 'object',
  required: ['customer', 'amount'],
  additionalProperties: false,
  properties: { customer: { type: 'string', maxLength: 200 }, amount: { type: 'number', minimum: 0 } },
};

async function* serverSentEvents(records) {
  yield ': listening\n\n'; // This sends the headers, so the client knows that it is subscribed.
  for await (const record of records) yield `data: ${JSON.stringify(record)}\n\n`;
}

function addRoutes(app, job) {
  app.post('/orders', { schema: { body: ORDER } }, async (request, reply) => {
    try {
      await job.inputs.orders.send(request.body, { until: 'committed' });
      return reply.code(204).send();
    } catch (error) {
      if (error.code !== 'MAILBOX_FULL') throw error;
      return reply.code(429).header('retry-after', 1).send({ error: 'Too Many Requests' });
    }
  });

  app.get('/top', () => job.views.best.rows());

  // An event stream never ends by itself, and the server could not close while one is open.
  const listeners = new Set();
  app.addHook('preClose', async () => {
    for (const listener of listeners) listener.abort();
  });
  app.get('/alerts', (_request, reply) => {
    const listener = new AbortController();
    listeners.add(listener);
    reply.raw.on('close', () => {
      listeners.delete(listener);
      listener.abort();
    });
    const alerts = job.outputs.large.subscribe({ signal: listener.signal });
    reply.type('text/event-stream').header('cache-control', 'no-store');
    return Readable.from(serverSentEvents(alerts));
  });
}

async function serve(port = '3000', stateDir = 'webhook-state') {
  const { default: fastify } = await import('fastify');
  const capacity = Number(process.env.CAPACITY ?? 1024);
  // Cheap work on pushed records is fastest on the calling thread.
  const job = await billing.start({ capacity }, { stateDir, threads: 0, onError: 'skip' });
  const app = fastify();
  addRoutes(app, job);

  // Without this, a connection that is busy when the server closes would be kept alive afterwards.
  let isClosing = false;
  app.addHook('onResponse', async () => {
    if (isClosing) app.server.closeIdleConnections();
  });

  // The server closes first, so that each request that it has taken still gets its answer.
  const shutDown = async () => {
    isClosing = true;
    await app.close();
    await job.stop();
  };
  for (const signal of ['SIGTERM', 'SIGINT']) process.once(signal, shutDown);

  console.log(`listening on ${await app.listen({ host: '127.0.0.1', port: Number(port) })}`);
  await job.done;
  console.log('stopped');
}

if (!inWorker) await serve(...process.argv.slice(2));
