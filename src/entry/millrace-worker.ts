// Every worker thread starts here.
import { parentPort } from 'node:worker_threads';
import { workerBehaviors } from '../runtime/behaviors.js';
import { topologyOn } from '../runtime/dataflow/program.js';
import { resourcesOn } from '../runtime/resources.js';
import { runWorker } from '../scheduler/worker-thread.js';

parentPort?.once('message', (setup) => {
  const host = runWorker(setup, workerBehaviors);
  if (!host.setup.attachment) return;
  // A job's threads all load its module and open its resources at once. If that fails, the first actor to start says so.
  topologyOn(host).then(
    (topology) => resourcesOn(host, topology)?.begin(),
    () => {},
  );
});
