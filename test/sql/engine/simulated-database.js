import { Events } from '../../../src/core/events.js';
import { workerBehaviors } from '../../../src/runtime/behaviors.js';
import { SeededScheduler } from '../../../src/scheduler/seeded-scheduler.js';
import { SimulatedMachine } from '../../../src/scheduler/simulated-machine.js';
import { Database } from '../../../src/sql/database/database.js';
import { Writes } from '../../../src/sql/database/writes.js';
import { loadFunctions } from '../../../src/sql/engine/load-functions.js';
import { openEngineOn } from '../../../src/sql/engine/open-engine.js';
import { seededTuning } from '../../../src/testing/simulate.js';
import { SimulatedDisk } from '../../../src/testing/simulated-disk.js';

/** A database on simulated threads, which run in an order that the seed decides. `functions` is a URL. */
export async function simulatedDatabase({ seed = 0, threads = 2, stateDir, functions } = {}) {
  const scheduler = new SeededScheduler(seed, 0);
  const machine = new SimulatedMachine(scheduler, workerBehaviors);
  const disk = stateDir && new SimulatedDisk(stateDir, scheduler);
  const environment = { functions: await loadFunctions(functions) };
  const warnings = [];
  const deadLetters = [];
  const engine = await openEngineOn(
    { machine, disk, tuning: seededTuning(scheduler) },
    {
      threads,
      stateDir,
      functions,
      environment,
      onWarning: (warning) => warnings.push(warning),
      onDeadLetter: (letter) => deadLetters.push(letter),
    },
  );
  const events = new Events(['dead-letter', 'warning']);
  events.emitter.on('warning', (warning) => warnings.push(warning));
  const db = new Database({ engine, environment, writes: new Writes(engine) }, events);
  return {
    db,
    engine,
    scheduler,
    warnings,
    deadLetters,
    /** As sorted lines of text. */
    rows: async (query) => (await db.query(query)).rows.map((row) => Object.values(row).join(' ')).sort(),
    countsOf: (name) => engine.countsOf(engine.catalog.relations.find((each) => each.name === name).id),
    killThread: (thread) => machine.kill(thread),
    /** Ends it as a power cut would. */
    async killProcess() {
      const error = new Error('the process died in the simulation');
      disk.cutPower(error);
      engine.run.abort(error);
      await engine.run.ended;
    },
  };
}
