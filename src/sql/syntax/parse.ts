/** From text to trees. Each function throws an `SqlError` whose `at` is a place in that text. */
import type { TypeName } from './expression-tree.js';
import { Grammar } from './grammar/statements.js';
import type { QueryTree, StandingQuery } from './query-tree.js';
import type { Statement } from './statement-tree.js';

let made: Grammar | undefined;

function grammar(): Grammar {
  made ??= new Grammar();
  return made;
}

/** Does now what the first parse would, for a caller that has to wait for something else anyway. */
export function prepareParser(): void {
  grammar();
}

/** Any number, with `;` between them. */
export function parseStatements(text: string): Statement[] {
  return grammar().read(text, grammar().script);
}

export function parseQuery(text: string): QueryTree {
  return grammar().read(text, grammar().loneQuery);
}

/** A query that may end in EMIT ON WINDOW CLOSE. */
export function parseStandingQuery(text: string): StandingQuery {
  return grammar().read(text, grammar().standingQuery);
}

export function parseTypeName(text: string): TypeName {
  return grammar().read(text, grammar().typeName);
}
