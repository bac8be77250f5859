/** Gives expressions the types that their places ask for, and tells the context what its parameters became. */
import { isSqlError, SqlError } from '../errors.js';
import { coerce } from '../expressions/coerce.js';
import { argsOf, type Expression } from '../expressions/expression.js';
import { resolveCall } from '../expressions/resolve.js';
import { displayName } from '../values/type-names.js';
import type { Modifier, Type } from '../values/types.js';
import type { Scope } from './scope.js';

/** An error that has no place yet gets this one. */
export function pointingAt<T>(at: number, bind: () => T): T {
  try {
    return bind();
  } catch (error) {
    if (isSqlError(error)) error.at ??= at;
    throw error;
  }
}

export function convert(
  expression: Expression,
  type: Type,
  { context }: Scope,
  how: 'implicit' | 'assignment' | 'explicit' = 'implicit',
  modifier?: Modifier,
): Expression {
  const converted = coerce(expression, type, how, modifier);
  context.settle(converted);
  return converted;
}

/** A function or an operator, applied to arguments that are bound. */
export function apply(name: string, args: Expression[], { context }: Scope): Expression {
  const made = resolveCall(name, args, context.environment.functions);
  for (const part of [made, ...argsOf(made)]) context.settle(part);
  return made;
}

/** For a place that takes any type. What has none is text, unless there is a hint. */
export function typed(expression: Expression, scope: Scope, hint: Type = 'varchar'): Expression {
  if (expression.type !== 'unknown') return expression;
  const settled =
    expression.kind === 'parameter' ? scope.context.parameterTypes[expression.index] : undefined;
  return convert(expression, settled ?? hint, scope, 'assignment');
}

export function asCondition(expression: Expression, construct: string, at: number, scope: Scope): Expression {
  if (expression.type === 'boolean') return expression;
  if (expression.type === 'unknown') return pointingAt(at, () => convert(expression, 'boolean', scope));
  const reason = `the argument of ${construct} must be boolean, not ${displayName(expression.type)}`;
  throw new SqlError('datatype_mismatch', reason, { at });
}
