/** Imports a user's module in a worker, however the calling thread came to load it. */
import { fileURLToPath } from 'node:url';
import { parked } from '../core/definitions.js';
import { MillraceError, messageOf } from '../core/errors.js';
import { settlesWithin } from '../core/platform.js';
import { systemClock } from './system-clock.js';
import { SERVER_IN_WORKER } from './worker-machine.js';

const IMPORT_TIMEOUT_MS = 30_000;

const imports = new Map<string, Promise<void>>();
let hasParked = false;
let typeScriptSupport: Promise<void> | undefined;

export function moduleName(url: string): string {
  return url.startsWith('file:') ? fileURLToPath(url) : url;
}

/** Resolves when the module has run to its end, or as far as a `start()` that never returns. */
export function importModule(url: string): Promise<void> {
  const known = imports.get(url) ?? load(url);
  imports.set(url, known);
  return known;
}

async function load(url: string): Promise<void> {
  if (needsTsx(url)) {
    typeScriptSupport ??= registerTsx();
    await typeScriptSupport;
  }
  const imported = import(url);
  const parking = parked().then(() => {
    hasParked = true;
  });
  const loaded = hasParked ? imported : Promise.race([imported, parking]);
  const cure = 'Move the definitions to a module that does nothing else when it is imported';
  if (!(await settlesWithin(systemClock, IMPORT_TIMEOUT_MS, loaded))) {
    const problem = `${moduleName(url)} was still loading in a worker thread after ${IMPORT_TIMEOUT_MS / 1000}s`;
    throw new MillraceError('CANNOT_LOAD', `${problem}. ${cure}`);
  }
  await loaded.catch((cause) => {
    if (cause?.code === 'EADDRINUSE') throw new MillraceError('CANNOT_LOAD', SERVER_IN_WORKER, { cause });
    const problem = `a worker thread could not import ${moduleName(url)}: ${messageOf(cause)}`;
    throw new MillraceError('CANNOT_LOAD', `${problem}\n${cure} (not a test file), or use { threads: 0 }`, {
      cause,
    });
  });

  // A server that was told to listen does so, or fails to, within a turn of the event loop.
  await new Promise(setImmediate);
  if (process.getActiveResourcesInfo().includes('TCPServerWrap')) {
    throw new MillraceError('CANNOT_LOAD', SERVER_IN_WORKER);
  }
}

/** Workers inherit neither tsx's hooks nor vitest's transforms, and both accept more than Node does. */
function needsTsx(url: string): boolean {
  if (process.execArgv.some((argument) => /(^|[=/\\])tsx($|[/\\])/.test(argument))) return true;
  if (!/\.([cm]?ts|[jt]sx)($|\?)/.test(url)) return false;
  const nodeStripsTypes = Boolean(Reflect.get(process.features, 'typescript'));
  return !nodeStripsTypes || process.env.VITEST !== undefined;
}

async function registerTsx(): Promise<void> {
  const [esm, cjs] = await Promise.all([import('tsx/esm/api'), import('tsx/cjs/api')]);
  esm.register();
  cjs.register();
}
