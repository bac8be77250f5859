import type { Behavior } from '../actors/behavior.js';
import { closeBelongings } from '../scheduler/belongings.js';
import { keepStores } from './dataflow/kept-stores.js';
import { type Program, setProgram, topologyFor } from './dataflow/program.js';
import { stageBehavior } from './dataflow/stage-actor.js';
import { readerBehavior } from './feeds/reader-actor.js';

/** The runtime's actors that can run on any thread, by the names that they are spawned under. */
export const workerBehaviors: Readonly<Record<string, Behavior>> = {
  stage: stageBehavior,
  reader: readerBehavior,
  /** It starts if its thread can load the program. */
  probe: { init: (_argument, context) => topologyFor(context), on: {} },
  /** Starting it brings its thread to the graph that the job has now. A worker is given the program. */
  reviser: {
    async init(program: Program | undefined, context) {
      if (program) setProgram(context.host, program);
      keepStores(context.host, (await topologyFor(context)).graph);
    },
    on: {},
  },
  /** Starting it closes what its thread has kept open for the job. */
  closer: { init: (_argument, { host }) => closeBelongings(host), on: {} },
};
