/** What the optimiser knows of `=`. */

import { type Column, call, type Expression, partsOf, refTo } from '../expressions/expression.js';
import type { Field } from '../values/types.js';
import { INTEGERS } from '../values/types.js';
import { type Ids, namesAny } from './references.js';

/** In these, values that are equal can be told apart: 1.0 and 1.00, 0 and -0, '1 day' and '24 hours'. */
const MANY_SPELLINGS = /^(numeric|float4|float8|interval|jsonb)/;

const BLIND_TO_SPELLING = ['=', '<>', '<', '<=', '>', '>=', 'in', 'is null', 'is not distinct from'];

export function hasOneSpelling({ type }: Pick<Field, 'type'>): boolean {
  return !MANY_SPELLINGS.test(type);
}

/** Whether it gives the same for all rows that a GROUP BY of its columns would put together. */
export function treatsEqualsAlike(condition: Expression): boolean {
  return partsOf(condition).every(
    (part) =>
      !('args' in part) ||
      (part.kind === 'call' && !part.isUser && BLIND_TO_SPELLING.includes(part.name)) ||
      part.args.every((arg) => arg.kind !== 'column' || hasOneSpelling(arg)),
  );
}

/** The arguments of a call of one of these built-in names. */
export function argsOfCall(expression: Expression, ...names: string[]): readonly Expression[] | undefined {
  const isCall = expression.kind === 'call' && !expression.isUser && names.includes(expression.name);
  return isCall ? expression.args : undefined;
}

export interface Equality {
  readonly left: Expression;
  readonly right: Expression;
  readonly matchesNulls: boolean;
}

/** A condition as an equality whose `right` names only the columns `rightIds`, and whose `left` names none of them. */
export function equalityOf(condition: Expression, rightIds: Ids): Equality | undefined {
  const args = argsOfCall(condition, '=', 'is not distinct from');
  if (!args || args[0].type !== args[1].type) return undefined;
  const [left, right] = namesAny(args[0], rightIds) ? args.toReversed() : args;
  const refs = partsOf(right).filter((part) => part.kind === 'column');
  if (refs.length === 0 || !refs.every(({ id }) => rightIds.has(id)) || namesAny(left, rightIds))
    return undefined;
  return { left, right, matchesNulls: !argsOfCall(condition, '=') };
}

export function conditionOf({ left, right, matchesNulls }: Equality): Expression {
  return call(matchesNulls ? 'is not distinct from' : '=', 'boolean', left, right);
}

/** That they are not distinct, place by place. */
export function sameValues(left: readonly Column[], right: readonly Column[]): Expression[] {
  return left.map((column, i) =>
    conditionOf({ left: refTo(column), right: refTo(right[i]), matchesNulls: true }),
  );
}

/** Two expressions with the same signature compute the same. */
export function signatureOf(expression: Expression): string {
  if (expression.kind === 'column') return `#${expression.id}`;
  if (expression.kind === 'literal') {
    const { type, value } = expression;
    return `${type} ${typeof value === 'string' ? JSON.stringify(value) : Object.is(value, -0) ? '-0' : value}`;
  }
  if (expression.kind === 'parameter') return `$${expression.index}`;
  return `${JSON.stringify({ ...expression, args: 0 })}(${expression.args.map(signatureOf)})`;
}

/** What is left without the casts from one size of integer to a larger, which keep values apart and in order. */
export function withoutWidening(expression: Expression): Expression {
  if (expression.kind !== 'cast') return expression;
  const [operand] = expression.args;
  const from = INTEGERS.indexOf(operand.type);
  return from >= 0 && from <= INTEGERS.indexOf(expression.type) ? withoutWidening(operand) : expression;
}
