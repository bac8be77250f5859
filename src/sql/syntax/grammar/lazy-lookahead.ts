import type { ILookaheadStrategy } from 'chevrotain';
import { LLkLookaheadStrategy } from '../chevrotain.js';

/** Chevrotain's lookahead of one token. Each table is made at its first use, as making all would slow every start. */
export function lazyLookahead(): ILookaheadStrategy {
  const eager = new LLkLookaheadStrategy({ maxLookahead: 1 });
  return {
    validate: (options) => eager.validate(options),
    buildLookaheadForAlternation: (options) => lazily(() => eager.buildLookaheadForAlternation(options)),
    buildLookaheadForOptional: (options) => lazily(() => eager.buildLookaheadForOptional(options)),
  };
}

/** Chevrotain calls these as methods of the parser. */
function lazily<Args extends unknown[], T>(make: () => (...args: Args) => T): (...args: Args) => T {
  let made: ((...args: Args) => T) | undefined;
  return function (this: unknown, ...args) {
    made ??= make();
    return made.apply(this, args);
  };
}
