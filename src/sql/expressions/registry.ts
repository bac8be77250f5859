/** Every built-in function and operator. To add some, write a file in functions/ and list it here. */
import type { Type } from '../values/types.js';
import { ARITHMETIC } from './functions/arithmetic.js';
import { ARRAYS } from './functions/arrays.js';
import { COMPARISONS } from './functions/comparisons.js';
import { FLOAT_MATH } from './functions/float-math.js';
import { JSONB_BUILDING } from './functions/jsonb-building.js';
import { JSONB_READING } from './functions/jsonb-reading.js';
import { NUMERIC_MATH } from './functions/numeric-math.js';
import { PATTERNS } from './functions/patterns.js';
import { PRINTING } from './functions/printing.js';
import { STRINGS } from './functions/strings.js';
import { SYSTEM } from './functions/system.js';
import { TIME_ARITHMETIC } from './functions/time-arithmetic.js';
import { TIME_FIELDS } from './functions/time-fields.js';
import { TIMES } from './functions/times.js';
import type { Overload } from './overload.js';
import { exactCandidate } from './pick-overload.js';

export const OVERLOADS: readonly Overload[] = [
  ...COMPARISONS,
  ...ARITHMETIC,
  ...FLOAT_MATH,
  ...NUMERIC_MATH,
  ...STRINGS,
  ...PRINTING,
  ...PATTERNS,
  ...TIME_ARITHMETIC,
  ...TIME_FIELDS,
  ...TIMES,
  ...JSONB_READING,
  ...JSONB_BUILDING,
  ...ARRAYS,
  ...SYSTEM,
];

/** Other names of functions. A plan has only the usual one. */
export const ALIASES: ReadonlyMap<string, string> = new Map(
  Object.entries({
    '!=': '<>',
    '^': 'power',
    '@': 'abs',
    '|/': 'sqrt',
    '||/': 'cbrt',
    mod: '%',
    pow: 'power',
    ceiling: 'ceil',
    log10: 'log',
    char_length: 'length',
    character_length: 'length',
    trim: 'btrim',
    array_join: 'array_to_string',
    current_timestamp: 'now',
    statement_timestamp: 'now',
    transaction_timestamp: 'now',
  }),
);

const BY_NAME = new Map<string, Overload[]>();
for (const overload of OVERLOADS)
  BY_NAME.set(overload.name, [...(BY_NAME.get(overload.name) ?? []), overload]);

export function overloadsNamed(name: string): readonly Overload[] | undefined {
  return BY_NAME.get(name);
}

/** For a call that has been resolved. */
export function overloadFor(name: string, types: readonly Type[]): Overload {
  const found = exactCandidate(BY_NAME.get(name) ?? [], types);
  if (!found) throw new Error(`the plan calls ${name}(${types.join(', ')}), which has no such overload`);
  return found.signature;
}
