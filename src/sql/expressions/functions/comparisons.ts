/** The six comparisons, for two values of any one type. */
import { comparator, normaliser } from '../../values/order.js';
import { SCALAR_TYPES } from '../../values/type-names.js';
import type { Type } from '../../values/types.js';
import type { Overload } from '../overload.js';

/** Each with its spelling in JavaScript, and what it asks of a comparator's result. */
const OPERATORS: readonly (readonly [string, string, (order: number) => boolean])[] = [
  ['=', '===', (order) => order === 0],
  ['<>', '!==', (order) => order !== 0],
  ['<', '<', (order) => order < 0],
  ['<=', '<=', (order) => order <= 0],
  ['>', '>', (order) => order > 0],
  ['>=', '>=', (order) => order >= 0],
];

const TYPES: readonly Type[] = [...SCALAR_TYPES, ...SCALAR_TYPES.map((type) => `${type}[]` as const)];

function inlineOf(type: Type, operator: string): Overload['inline'] {
  // JavaScript's operators are right for floats unless one is NaN.
  if (type === 'float4' || type === 'float8') {
    return ([a, b], run) => `${a} === ${a} && ${b} === ${b} ? ${a} ${operator} ${b} : ${run}`;
  }
  const isText = type === 'varchar' || type.endsWith('[]');
  if (normaliser(type) || (isText && !operator.endsWith('=='))) return undefined;
  return ([a, b]) => `${a} ${operator} ${b}`;
}

export const COMPARISONS: readonly Overload[] = OPERATORS.flatMap(([name, operator, holds]) =>
  TYPES.map((type) => ({
    name,
    args: [type, type],
    returns: 'boolean',
    isSafe: true,
    inline: inlineOf(type, operator),
    prepare() {
      const compare = comparator(type);
      return (a, b) => holds(compare(a, b));
    },
  })),
);
