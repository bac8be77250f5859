/** The types of the functions that only OVER can call. */
import { SqlError, unsupported } from '../../errors.js';
import { canCoerce, coerce, commonType } from '../../expressions/coerce.js';
import { type Expression, literal, partsOf } from '../../expressions/expression.js';
import { isVolatile } from '../../expressions/resolve.js';
import { displayName } from '../../values/type-names.js';
import type { Type } from '../../values/types.js';

export interface ResolvedWindowFunction {
  /** The value, and then the default of `lag` or `lead`. */
  readonly args: Expression[];
  /** The count, if the function has one. */
  readonly constants: Expression[];
  readonly type: Type;
}

interface Signature {
  /** Those after the first `required` may be left out. */
  readonly parameters: readonly ('value' | 'count')[];
  readonly required: number;
  /** If it is not the type of the value. */
  readonly returns?: Type;
}

const RANK: Signature = { parameters: [], required: 0, returns: 'int8' };
const FRACTION: Signature = { parameters: [], required: 0, returns: 'float8' };
const SHIFT: Signature = { parameters: ['value', 'count', 'value'], required: 1 };
const EDGE: Signature = { parameters: ['value'], required: 1 };

const SIGNATURES = new Map<string, Signature>([
  ['row_number', RANK],
  ['rank', RANK],
  ['dense_rank', RANK],
  ['percent_rank', FRACTION],
  ['cume_dist', FRACTION],
  ['ntile', { parameters: ['count'], required: 1, returns: 'int4' }],
  ['lag', SHIFT],
  ['lead', SHIFT],
  ['first_value', EDGE],
  ['last_value', EDGE],
  ['nth_value', { parameters: ['value', 'count'], required: 2 }],
]);

export const WINDOW_FUNCTION_NAMES: readonly string[] = [...SIGNATURES.keys()];

/** Gives `undefined` for any other name, such as that of an aggregate. */
export function resolveWindowFunction(
  name: string,
  given: readonly Expression[],
): ResolvedWindowFunction | undefined {
  const signature = SIGNATURES.get(name);
  if (!signature) return undefined;
  const { parameters, required, returns } = signature;
  const values = given.filter((_, i) => parameters[i] === 'value');
  const count: Expression | undefined = given[parameters.indexOf('count')];
  const hasArity = given.length >= required && given.length <= parameters.length;
  if (!hasArity || (count && !canCoerce(count.type, 'int4', 'implicit'))) {
    const types = given.map(({ type }) => displayName(type)).join(', ');
    throw new SqlError('undefined_function', `function ${name}(${types}) does not exist`);
  }
  if (count && !isConstant(count)) throw unsupported(`${name} with a count that is not a constant`);
  const types = values.map(({ type }) => type);
  const type = returns ?? (types.every((each) => each === 'unknown') ? 'varchar' : commonType(types, name));
  return {
    args: values.map((value) => coerce(value, type, 'implicit')),
    constants: parameters.includes('count') ? [coerce(count ?? literal('int4', 1), 'int4', 'implicit')] : [],
    type,
  };
}

function isConstant(expression: Expression): boolean {
  return partsOf(expression).every((part) =>
    part.kind === 'call' ? !isVolatile(part) : part.kind !== 'column' && part.kind !== 'subquery',
  );
}
