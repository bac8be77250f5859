import { type DefinitionId, define, definitionsIn } from '../core/definitions.js';
import { aFunction, anObject, check, checkOptions, rule } from '../core/options.js';
import type { Behavior, BehaviorId } from './behavior.js';
import type { ActorDefinition, Context, Handlers, ProtocolOf } from './types.js';

/** What `actor()` really returns. */
export interface DefinedActor {
  readonly id: DefinitionId;
  readonly behavior: Behavior;
}

/**
 * Defines a kind of actor. Call it at the top level of a module, which workers import again.
 *
 * @example
 * const counter = actor(import.meta.url, {
 *   init: (start: number) => ({ total: start }),
 *   on: { add(state, n: number) { state.total += n; }, read: (state) => state.total },
 * });
 */
export function actor<
  State,
  Argument,
  On extends Record<string, (state: State, message: never, context: Context) => unknown>,
>(
  module: string | URL,
  behavior: {
    init?(argument: Argument, context: Context): State | Promise<State>;
    on: On & Record<string, (state: State, message: never, context: Context) => unknown>;
    stop?(state: State): unknown;
  },
): ActorDefinition<ProtocolOf<On>, Argument>;
/**
 * Defines an actor that refers to itself or its own kind, and so states its protocol and state.
 * A third type, that of the argument of `init`, makes `spawn` check it.
 *
 * @example
 * interface Player { hit(from: Ref<Player>): void }
 * const player = actor<Player, { hits: number }>(import.meta.url, { init, on });
 */
export function actor<Protocol, State, Argument = unknown>(
  module: string | URL,
  behavior: {
    init?(argument: Argument, context: Context<Protocol>): State | Promise<State>;
    on: Handlers<Protocol, State>;
    stop?(state: State): unknown;
  },
): ActorDefinition<Protocol, Argument>;
export function actor(module: string | URL, definition: object): object {
  check('actor', 'its second argument', definition, anObject);
  checkOptions('actor', definition, { init: aFunction, on: anObject, stop: aFunction });
  const behavior = definition as Behavior;
  check('actor', 'on', behavior.on, anObject);
  for (const [type, handler] of Object.entries(behavior.on)) check('actor', `on.${type}`, handler, aFunction);

  const defined = { behavior };
  return Object.assign(defined, { id: define('actor', module, defined) }) satisfies DefinedActor;
}

const aDefinition = rule(
  'what actor() returned',
  (value) => (value as DefinedActor | null)?.id?.kind === 'actor',
);

/** The names of a behaviour's handlers, by which a worker checks that it has found the same one. */
export function handlersOf(behavior: Behavior): string {
  return Object.keys(behavior.on).join(', ');
}

export function behaviorIdOf(definition: unknown): BehaviorId {
  check('spawn', 'its first argument', definition, aDefinition);
  const { id, behavior } = definition as DefinedActor;
  return { ...id, handlers: handlersOf(behavior), siblings: definitionsIn('actor', id.module).length };
}
