/** Going on from a position: which file it belongs to now, and whether that still holds what was read. */
export { findPartition } from './find-partition.js';
export { findStart } from './find-start.js';
