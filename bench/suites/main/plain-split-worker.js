import { parentPort, workerData } from 'node:worker_threads';
import { packRange } from './packed-range.js';

const { message, buffers } = packRange(workerData);
parentPort.postMessage(message, buffers);
