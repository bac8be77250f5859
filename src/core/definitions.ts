/**
 * Functions can't cross threads. So `actor()` and `pipeline()` enter what they define here, under
 * their module and their place in it, and a worker finds the same entry by importing that module.
 */
import { isAbsolute } from 'node:path';
import { pathToFileURL } from 'node:url';
import { workerData } from 'node:worker_threads';
import { check, type Rule, rule } from './options.js';
import { perThread } from './per-thread.js';
import { deferred } from './promises.js';

export type DefinitionKind = 'actor' | 'pipeline';

export interface DefinitionId {
  readonly kind: DefinitionKind;
  readonly module: string;
  readonly index: number;
}

/**
 * True on millrace's worker threads, which import your module again.
 *
 * @example
 * if (!inWorker) server.listen(3000);
 */
export const inWorker: boolean = workerData?.millrace === true;

const registry = perThread('definitions', () => ({
  lists: new Map<string, object[]>(),
  parked: deferred(),
}));

export const aModule: Rule = rule(
  'import.meta.url or __filename (a bundle in CommonJS format has only __filename)',
  (value) =>
    value instanceof URL || (typeof value === 'string' && (isAbsolute(value) || URL.canParse(value))),
);

export function toModuleUrl(module: string | URL): string {
  return typeof module === 'string' && isAbsolute(module) ? pathToFileURL(module).href : String(module);
}

export function define(kind: DefinitionKind, module: string | URL, definition: object): DefinitionId {
  check(kind, 'its first argument', module, aModule);
  const url = toModuleUrl(module);
  const list = registry.lists.get(`${kind} ${url}`) ?? [];
  registry.lists.set(`${kind} ${url}`, list);
  list.push(definition);
  return { kind, module: url, index: list.length - 1 };
}

/** What `module` has defined so far on this thread, in order. */
export function definitionsIn(kind: DefinitionKind, module: string): readonly object[] {
  return registry.lists.get(`${kind} ${module}`) ?? [];
}

/** Everything of one kind that has been defined on this thread. */
export function allDefinitions(kind: DefinitionKind): object[] {
  return [...registry.lists].filter(([key]) => key.startsWith(`${kind} `)).flatMap(([, list]) => list);
}

/** Stops a worker's copy of a script for good, at the point where the script would start its work. */
export function park(): Promise<never> {
  registry.parked.resolve();
  registry.parked = deferred();
  return new Promise(() => {});
}

/** Resolves when a script on this thread next parks, after which its import may never end. */
export function nextPark(): Promise<void> {
  return registry.parked.promise;
}
