// Piscina loads this in every thread of an offload pool, and calls it with each task.
export { runTask as default } from '../runtime/calls/offload-thread.js';
