/** The words of a syntax error. */
import type { IToken } from 'chevrotain';
import { SqlError } from '../errors.js';
import { MAX_NESTING } from '../limits.js';
import { EOF, tokenMatcher } from './chevrotain.js';
import { nearest } from './suggest.js';
import { Identifier, Label, PlainName, TOKEN_OF, wordOf, words } from './tokens.js';

/** Where the parser could not go on. */
export interface Impasse {
  readonly at: number;
  readonly found: IToken;
  readonly previous: IToken;
  /** What had to come, such as 'an expression'. */
  readonly needed: string;
  /** The keywords and symbols that could have come too. */
  readonly tried: readonly string[];
}

const MAX_SHOWN_LENGTH = 40;
const MAX_LISTED = 4;

/** One of these, misspelt, is taken for a name, so the error comes only at the token after it. */
const MISTAKEN_FOR_NAMES = words(`
  from where group order having limit offset join left right inner cross union except intersect select
  distinct between like case when and not interval exists`);

export function listOf(choices: readonly string[]): string {
  return choices.length > 1 ? `${choices.slice(0, -1).join(', ')} or ${choices.at(-1)}` : choices[0];
}

export function labelOf(word: string): string {
  return TOKEN_OF.get(word)?.LABEL ?? word.toUpperCase();
}

export function syntaxError(impasse: Impasse): SqlError {
  const { at, found, needed, tried } = impasse;
  const others = [...new Set(tried.map(labelOf))].filter((label) => !needed.includes(label));
  const isFew = others.length < MAX_LISTED && !needed.includes(' or ');
  const expected = isFew && !/^an? /.test(needed) ? listOf([...others, needed]) : needed;
  const reason = `syntax error: expected ${expected}, but found ${shown(found)}`;
  return new SqlError('syntax_error', reason, { at, hint: hintFor(impasse) });
}

function shown({ image, tokenType }: IToken): string {
  if (tokenType === EOF) return 'the end of the text';
  const cut = image.length > MAX_SHOWN_LENGTH ? `${image.slice(0, MAX_SHOWN_LENGTH)}…` : image;
  return /^['"]/.test(cut) ? cut : `"${cut}"`;
}

function hintFor({ found, previous, needed, tried }: Impasse): string | undefined {
  if (tokenMatcher(found, PlainName)) {
    const near = nearest(wordOf(found), [...tried, ...MISTAKEN_FOR_NAMES]);
    if (near) return `Did you mean "${near.toUpperCase()}"?`;
  }
  if (previous.tokenType === Identifier) {
    const near = nearest(wordOf(previous), MISTAKEN_FOR_NAMES);
    if (near) return `Did you mean "${near.toUpperCase()}", and not ${shown(previous)}?`;
  }
  if (wordOf(previous) === ',' && [')', 'from', 'where', ';'].includes(wordOf(found))) {
    return 'Remove the comma before it.';
  }
  const isReserved = tokenMatcher(found, Label) && !tokenMatcher(found, PlainName);
  if (isReserved && (needed === 'a name' || needed === 'a table' || wordOf(previous) === ',')) {
    return `${labelOf(wordOf(found))} is a reserved word. As a name it is written "${wordOf(found)}".`;
  }
  return undefined;
}

export function tooDeep(at: number): SqlError {
  const reason = `a statement may be nested at most ${MAX_NESTING} levels deep`;
  const hint =
    'Each bracket and subquery is a level, and so is each link in a chain of operators, joins or unions.';
  return new SqlError('statement_too_complex', reason, { at, hint });
}
