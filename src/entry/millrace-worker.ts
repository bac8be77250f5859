// Every worker thread starts here.
import { parentPort } from 'node:worker_threads';
import { workerBehaviors } from '../runtime/behaviors.js';
import { topologyOn } from '../runtime/dataflow/program.js';
import { runWorker } from '../scheduler/worker-thread.js';

parentPort?.once('message', (setup) => {
  const host = runWorker(setup, workerBehaviors);
  // A job's threads all load its module at once. If that fails, the first actor to start says so.
  if (host.setup.attachment) topologyOn(host).catch(() => {});
});
