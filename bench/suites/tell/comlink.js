// An object that a worker exposes with comlink. Each call is awaited, which is a round trip, and is
// comlink's only backpressure.
import { Worker } from 'node:worker_threads';
import { wrap } from 'comlink';
import nodeEndpoint from 'comlink/dist/esm/node-adapter.mjs';

export function startCounter() {
  const worker = new Worker(new URL('./comlink-worker.js', import.meta.url));
  const counter = wrap(nodeEndpoint(worker));
  // Each property read on a comlink proxy makes another proxy, so they are read once.
  const methods = { addNumber: counter.addNumber, addRecord: counter.addRecord };
  return {
    send: (method, message) => methods[method](message),
    total: () => counter.total(),
    stop: () => worker.terminate(),
  };
}
