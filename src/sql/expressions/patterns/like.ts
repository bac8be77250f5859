/** LIKE, and the rewriting of its ESCAPE and of SIMILAR TO. */
import { SqlError } from '../../errors.js';
import { MAX_PATTERN_LENGTH } from '../../limits.js';
import { lengthOf } from '../../values/strings.js';

export function checkPatternLength(pattern: string): void {
  if (pattern.length <= MAX_PATTERN_LENGTH) return;
  throw new SqlError(
    'program_limit_exceeded',
    `a pattern can't be longer than ${MAX_PATTERN_LENGTH} characters`,
  );
}

/** In a form that JavaScript and RE2 both read. */
export function escapeForRegex(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

/**
 * The pieces between the `%`s each have a fixed length, so the first place where one fits is as good as
 * any later one. Nothing is tried twice.
 */
export function likeMatcher(pattern: string): (text: string) => boolean {
  checkPatternLength(pattern);
  const pieces = [''];
  for (const [token] of pattern.matchAll(/\\.|./gsu)) {
    if (token === '\\')
      throw new SqlError('invalid_escape_sequence', 'LIKE pattern must not end with escape character');
    if (token === '%') pieces.push('');
    else pieces[pieces.length - 1] += token === '_' ? '.' : escapeForRegex(token.replace(/^\\/, ''));
  }
  const searches = pieces.flatMap((piece, i) => {
    if (piece === '' && pieces.length > 1) return [];
    return new RegExp(i === pieces.length - 1 ? `${piece}$` : piece, i === 0 ? 'suy' : 'sug');
  });
  return (text) => {
    let at = 0;
    for (const search of searches) {
      search.lastIndex = at;
      if (!search.test(text)) return false;
      at = search.lastIndex;
    }
    return true;
  };
}

function checkEscape(pattern: string, mark: string): void {
  checkPatternLength(pattern);
  if (lengthOf(mark) <= 1) return;
  throw new SqlError('invalid_escape_sequence', 'invalid escape string', {
    hint: 'It must be empty or one character.',
  });
}

/** The same pattern with a backslash as its escape. */
export function likeEscape(pattern: string, mark: string): string {
  checkEscape(pattern, mark);
  if (mark === '\\') return pattern;
  let isEscaped = false;
  return pattern.replace(/./gsu, (character) => {
    const wasEscaped = isEscaped;
    isEscaped = character === mark && !wasEscaped;
    if (isEscaped) return '\\';
    return character === '\\' && !wasEscaped ? '\\\\' : character;
  });
}

const SIMILAR_MARKS = new Map(
  Object.entries({ '%': '.*', _: '.', '(': '(?:', '.': '\\.', '^': '\\^', $: '\\$' }),
);
/** An escaped double quote starts or ends the part that `substring` gives. */
const SEPARATORS = ['){1,1}?(', '){1,1}(?:'];

/** The regular expression that a pattern of SIMILAR TO stands for. */
export function similarToRegex(pattern: string, mark = '\\'): string {
  checkEscape(pattern, mark);
  const separators = [...SEPARATORS];
  let regex = '';
  let isEscaped = false;
  let brackets = 0;
  for (const character of pattern) {
    if (isEscaped && character === '"' && brackets === 0) {
      if (separators.length === 0) {
        throw new SqlError('invalid_escape_sequence', 'a pattern may have at most two escaped double quotes');
      }
      regex += separators.shift();
    } else if (isEscaped) regex += `\\${character}`;
    else if (character !== mark) {
      if (character === '[') brackets++;
      else if (character === ']' && brackets > 0 && !/\[\^?$/.test(regex.slice(-2))) brackets--;
      regex += character === '\\' ? '\\\\' : (brackets === 0 && SIMILAR_MARKS.get(character)) || character;
    }
    isEscaped = !isEscaped && character === mark;
  }
  return `^(?:${regex})$`;
}
