import type { Behavior } from '../actors/behavior.js';
import { stageBehavior } from './dataflow/stage-actor.js';
import { readerBehavior } from './feeds/reader-actor.js';

/** The runtime's actors that can run on any thread, by the names that they are spawned under. */
export const workerBehaviors: Readonly<Record<string, Behavior>> = {
  stage: stageBehavior,
  reader: readerBehavior,
};
