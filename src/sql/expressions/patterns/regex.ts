/** PostgreSQL's regular expressions, run by RE2 so that a search takes time in proportion to its text. */
import { createRequire } from 'node:module';
import type { RE2JS } from 're2js';
import { messageOf } from '../../../core/errors.js';
import { SqlError, unsupported } from '../../errors.js';
import { badArgument } from '../../values/failures.js';
import { advance } from '../../values/strings.js';
import { checkPatternLength, escapeForRegex } from './like.js';

/** Of the compiled pattern. Each character of a text may cost this many steps. */
const MAX_INSTRUCTIONS = 20_000;
const MAX_REPEAT = 255;

const TOKEN =
  /\\u[\da-fA-F]{4}|\\U[\da-fA-F]{8}|\\x[\da-fA-F]+|\\.|\[\^?\]?(?:\[:\w+:\]|[^\]\\]|\\.)*\]?|\(\?<?.|(?:[*+?]|\{\d+(?:,\d*)?\})\??|./gsu;
const QUANTIFIER = /^(?:[*+?]|\{\d)/;
const ESCAPES = new Map(Object.entries({ y: '\\b', Y: '\\B', Z: '\\z', b: '\\x08', B: '\\\\', e: '\\x1b' }));

export interface Match {
  /** In UTF-16 units. */
  readonly start: number;
  readonly end: number;
  /** The whole match, and then each group. */
  readonly groups: readonly (string | null)[];
}

export interface Regex {
  test(text: string): boolean;
  matches(text: string, from?: number): Generator<Match, void>;
}

let library: typeof RE2JS | undefined;

function invalid(why: string): SqlError {
  return new SqlError('invalid_regular_expression', `invalid regular expression: ${why}`);
}

function translateEscape(token: string): string {
  const letter = token.slice(1);
  if (/^[uUx][\da-fA-F]/.test(letter)) return `\\x{${letter.slice(1)}}`;
  if (/^[1-9]$/.test(letter)) throw unsupported('a back reference in a regular expression');
  if (/^[mMc]$/.test(letter))
    throw unsupported(`${token} in a regular expression`, undefined, '\\y is either edge of a word.');
  if (/^[dDsSwWAafnrtv0\p{P}\p{S}]$/u.test(letter) && letter < '\x80') return token;
  const known = ESCAPES.get(letter);
  if (!known && /^[a-zA-Z]$/.test(letter)) throw invalid(`invalid escape ${token}`);
  return known ?? letter;
}

function translateToken(token: string, stopsAtNewline: boolean): string {
  if (token[0] === '\\' && token.length > 1) return translateEscape(token);
  if (/^\(\?<?[=!]/.test(token)) throw unsupported('lookahead or lookbehind in a regular expression');
  if (token.startsWith('(?') && token !== '(?:') throw invalid(`unknown group ${token}`);
  if (token[0] === '{' && token.match(/\d+/g)?.some((count) => Number(count) > MAX_REPEAT)) {
    throw invalid(`a count is at most ${MAX_REPEAT}`);
  }
  if (token[0] !== '[') return token;
  if (/^\[.*\[[.=]|^\[\[:[<>]/s.test(token)) throw unsupported(`${token} in a regular expression`);
  const set = token.replace(/\\u[\da-fA-F]{4}|\\./gsu, translateEscape);
  return stopsAtNewline
    ? set.replace(/^\[\^(\]?)(-?)/, (_, bracket, dash) => `[^${bracket}\\n${dash && '\\-'}`)
    : set;
}

/** In PostgreSQL the first quantifier says whether the whole match is the longest or the shortest. */
function prefersShortest(tokens: readonly string[]): boolean {
  let depth = 0;
  let first: string | undefined;
  for (const token of tokens) {
    depth += Number(token[0] === '(') - Number(token === ')');
    if (token === '|' && (depth === 0 || !first)) return false;
    if (QUANTIFIER.test(token) && !/^\{\d+\}/.test(token)) first ??= token;
  }
  return first !== undefined && first.length > 1 && first.endsWith('?');
}

/** Of several flags that contradict each other, the last counts. */
function lastOf(flags: string, among: string): string | undefined {
  return [...flags].findLast((flag) => among.includes(flag));
}

function compileProgram(pattern: string, givenFlags: string): RE2JS {
  checkPatternLength(pattern);
  const embedded = givenFlags.includes('q') ? null : /^\(\?([a-z]+)\)/.exec(pattern);
  const flags = givenFlags + (embedded?.[1] ?? '');
  const [unknown] = /[^icgnmspwqt]/u.exec(flags) ?? [];
  if (unknown && 'bex'.includes(unknown)) throw unsupported(`the regular expression flag "${unknown}"`);
  if (unknown) throw badArgument(`invalid regular expression option: "${unknown}"`);
  const lines = lastOf(flags, 'nmspw') ?? 's';
  const body = pattern.slice(embedded?.[0].length);
  const tokens = (flags.includes('q') ? escapeForRegex(body) : body).match(TOKEN) ?? [];
  const isShortest = prefersShortest(tokens);
  const source = tokens.map((token) =>
    isShortest && QUANTIFIER.test(token)
      ? token.replace(/(.)\??$/, '$1?')
      : translateToken(token, 'nmp'.includes(lines)),
  );
  library ??= (createRequire(import.meta.url)('re2js') as { RE2JS: typeof RE2JS }).RE2JS;
  const options =
    (lastOf(flags, 'ic') === 'i' ? library.CASE_INSENSITIVE : 0) |
    ('sw'.includes(lines) ? library.DOTALL : 0) |
    ('nmw'.includes(lines) ? library.MULTILINE : 0) |
    (isShortest ? 0 : library.LONGEST_MATCH);
  try {
    return library.compile(source.join(''), options);
  } catch (error) {
    throw invalid(messageOf(error).replace('error parsing regexp: ', '').slice(0, 200));
  }
}

export function compileRegex(pattern: string, flags: string): Regex {
  const program = compileProgram(pattern, flags);
  if (program.programSize() > MAX_INSTRUCTIONS) throw invalid('it is too complex');
  return {
    test: (text) => program.test(text),
    *matches(text, from = 0) {
      const matcher = program.matcher(text);
      for (let at = from; at <= text.length && matcher.find(at); ) {
        const [start, end] = [matcher.start(), matcher.end()];
        const groups = Array.from({ length: program.groupCount() + 1 }, (_, i) => matcher.group(i));
        yield { start, end, groups };
        at = end > start ? end : Math.max(advance(text, end, 1), end + 1);
      }
    },
  };
}
