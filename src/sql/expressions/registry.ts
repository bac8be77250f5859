/** Every built-in function and operator. To add some, write a file in functions/ and list it here. */
import type { Type } from '../values/types.js';
import { ARITHMETIC } from './functions/arithmetic.js';
import { COMPARISONS } from './functions/comparisons.js';
import { TIME_ARITHMETIC } from './functions/time-arithmetic.js';
import type { Overload } from './overload.js';
import { exactCandidate } from './pick-overload.js';

export const OVERLOADS: readonly Overload[] = [...COMPARISONS, ...ARITHMETIC, ...TIME_ARITHMETIC];

/** Other names of functions. A plan has only the usual one. */
export const ALIASES: ReadonlyMap<string, string> = new Map(
  Object.entries({
    '!=': '<>',
    mod: '%',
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
