/** Giving an expression the type that its place needs. */
import { isSqlError, SqlError } from '../errors.js';
import { parseText } from '../values/text.js';
import { displayName, elementOf } from '../values/type-names.js';
import type { Modifier, Type } from '../values/types.js';
import { type CastContext, contextOfCast, converterOf } from './casts.js';
import { type Cast, type Expression, literal } from './expression.js';

const REACH = { implicit: 0, assignment: 1, explicit: 2 };

export function canCoerce(from: Type, to: Type, context: CastContext): boolean {
  const needed = contextOfCast(from, to);
  return needed !== undefined && REACH[needed] <= REACH[context];
}

/** A cast of a literal is done at once. One that fails is left, since it may never be reached. */
function folded(cast: Cast): Expression {
  const [operand] = cast.args;
  if (operand.kind !== 'literal') return cast;
  const convert = operand.value === null ? undefined : converterOf(cast);
  try {
    return literal(cast.type, convert ? convert(operand.value) : operand.value);
  } catch (error) {
    if (isSqlError(error)) return cast;
    throw error;
  }
}

/** An unknown literal is read at once, and an unknown parameter takes the type. Its errors have no place yet. */
export function coerce(
  expression: Expression,
  type: Type,
  context: CastContext,
  modifier?: Modifier,
): Expression {
  let operand = expression;
  if (operand.type === 'unknown' && operand.kind === 'literal') {
    operand = literal(type, operand.value === null ? null : parseText(type, operand.value as string));
  } else if (operand.type === 'unknown' && operand.kind === 'parameter') operand = { ...operand, type };
  if (operand.type === type && !modifier?.length) return operand;
  if (!canCoerce(operand.type, type, context)) {
    const [from, to] = [displayName(operand.type), displayName(type)];
    if (context === 'explicit') throw new SqlError('cannot_coerce', `cannot cast type ${from} to ${to}`);
    const hint = canCoerce(operand.type, type, 'explicit') ? `Cast it with ::${to}.` : undefined;
    throw new SqlError('datatype_mismatch', `expected type ${to}, but the expression is of type ${from}`, {
      hint,
    });
  }
  const fit = modifier?.length ? { modifier, ...(context !== 'explicit' && { isAssignment: true }) } : {};
  return folded({ kind: 'cast', type, args: [operand], ...fit });
}

/** The type that all of these reach by implicit casts, if there is one. Unknown ones alone are varchar. */
export function findCommonType(types: readonly Type[]): Type | undefined {
  let common: Type = 'unknown';
  for (const type of types) {
    if (canCoerce(type, common, 'implicit')) continue;
    if (!canCoerce(common, type, 'implicit')) return undefined;
    common = type;
  }
  return common === 'unknown' ? 'varchar' : common;
}

/** `construct` is what needs it, such as 'CASE' or 'UNION'. */
export function commonType(types: readonly Type[], construct: string): Type {
  const common = findCommonType(types);
  if (common) return common;
  const known = [...new Set(types)].filter((type) => type !== 'unknown');
  const other = known.find((type) => !findCommonType([known[0], type])) as Type;
  const reason = `${construct} types ${displayName(known[0])} and ${displayName(other)} cannot be matched`;
  throw new SqlError('datatype_mismatch', reason);
}

export function arrayOf(element: Type): Type {
  if (!elementOf(element)) return `${element === 'unknown' ? 'varchar' : element}[]` as Type;
  throw new SqlError('feature_not_supported', 'an array of more than one dimension is not supported');
}
