import { parentPort } from 'node:worker_threads';
import { expose } from 'comlink';
import nodeEndpoint from 'comlink/dist/esm/node-adapter.mjs';

let total = 0;

const counter = {
  addNumber(amount) {
    total += amount;
  },
  addRecord(record) {
    total += record.amount;
  },
  total: () => total,
};

expose(counter, nodeEndpoint(parentPort));
