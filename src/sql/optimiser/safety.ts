/** Which expressions may be moved, or computed more than once. */
import { argsOf, type Call, type Expression, partsOf } from '../expressions/expression.js';
import { canFail, isVolatile } from '../expressions/resolve.js';
import { argsOfCall } from './equality.js';

export function volatileCallsIn(expression: Expression): Call[] {
  return partsOf(expression).filter((part): part is Call => part.kind === 'call' && isVolatile(part));
}

export function hasVolatile(expression: Expression): boolean {
  return volatileCallsIn(expression).length > 0;
}

/** The other volatile functions tell the time. */
export function isRandom({ name }: Call): boolean {
  return name.includes('random');
}

/**
 * Whether it can fail on ordinary data, as a division or a cast of text can. Queries guard those with
 * other conditions. Nobody guards a sum against overflow, and a join that could not compute one early
 * would have to compare all pairs of rows.
 */
export function needsGuard(expression: Expression): boolean {
  if (!canFail(expression)) return false;
  const args = argsOf(expression);
  if (args.some(needsGuard)) return true;
  if (argsOfCall(expression, '+', '-', '*', 'abs', 'tumble_start')) return false;
  const harmless = args.map((arg) => (arg.kind === 'literal' ? arg : standIn(arg)));
  return canFail({ ...expression, args: harmless } as Expression);
}

/** An argument of the same type that can't fail, and whose value is unknown. */
function standIn({ type }: Expression): Expression {
  return { kind: 'column', type, id: -1 };
}

/**
 * Splits conditions, which are tried in order, into those that `canMove` lets go ahead and those that
 * stay. One that can fail never overtakes one that stays.
 */
export function split(
  conditions: readonly Expression[],
  canMove: (condition: Expression) => boolean,
): [moved: Expression[], kept: Expression[]] {
  const moved: Expression[] = [];
  const kept: Expression[] = [];
  for (const condition of conditions) {
    const moves = canMove(condition) && !hasVolatile(condition) && !(kept.length > 0 && canFail(condition));
    (moves ? moved : kept).push(condition);
  }
  return [moved, kept];
}
