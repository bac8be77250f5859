import { MillraceError } from '../../core/errors.js';
import { DEFAULT_TUNING, type Tuning } from '../../runtime/pace.js';
import { Storage } from '../../runtime/restore/storage.js';
import type { Machine } from '../../scheduler/machine.js';
import { workerMachine } from '../../scheduler/worker-machine.js';
import type { Disk } from '../../state/commits/disk.js';
import type { Environment } from '../expressions/environment.js';
import type { Catalog } from '../plan/catalog.js';
import { connectorsFor } from './definition.js';
import type { Engine } from './engine-contract.js';
import { graphOf, ROWS } from './graph/catalog-graph.js';
import { JobEngine } from './job-engine.js';
import { savedCatalog } from './ports/row-logs.js';

export interface EngineOptions {
  readonly threads: number;
  /** An absolute path. */
  readonly stateDir: string | undefined;
  /** The URL of the module that `environment` has its functions from. */
  readonly functions: string | undefined;
  readonly environment: Environment;
  onDeadLetter(letter: { readonly view: string; readonly row: unknown; readonly error: unknown }): void;
  onWarning(warning: MillraceError): void;
}

/** What an engine runs on. The simulator has its own. */
export interface EngineSetting {
  readonly machine: Machine;
  readonly tuning: Tuning;
  readonly disk?: Disk | undefined;
}

const EMPTY: Catalog = { nextId: 1, relations: [], functions: [] };

/** Starts the job of a database, from the last commit in its `stateDir` if there is one. */
export async function openEngine(options: EngineOptions): Promise<Engine> {
  const machine = workerMachine(options.threads);
  try {
    return await openEngineOn({ machine, tuning: DEFAULT_TUNING }, options);
  } finally {
    machine.discardUnused();
  }
}

export async function openEngineOn(setting: EngineSetting, options: EngineOptions): Promise<JobEngine> {
  const { machine, tuning, disk } = setting;
  const { stateDir, environment } = options;
  const storage = new Storage({ stateDir, store: 'heap', tuning, disk }, machine.executor);
  let engine: JobEngine;
  try {
    const operators = (await storage.load())?.operators;
    const saved = operators?.find(({ name }) => name === ROWS);
    if (operators && !(saved && operators.some(({ name, kind }) => name === 'writes' && kind === 'input'))) {
      const message = `the state in "${stateDir}" is that of a pipeline. Give the database a stateDir of its own`;
      throw new MillraceError('STATE_MISMATCH', message);
    }
    const catalog = savedCatalog(storage.store.logs, saved) ?? EMPTY;
    const graph = graphOf({ catalog, environment, connectors: await connectorsFor(catalog) });
    engine = new JobEngine(setting, options, { storage, catalog, graph });
  } catch (error) {
    await storage.close();
    throw error;
  }
  await engine.start();
  return engine;
}
