/** Computes what is the same for all rows, and writes conditions in the forms that other passes look for. */
import { isSqlError } from '../errors.js';
import { evaluate } from '../expressions/compile.js';
import type { Environment } from '../expressions/environment.js';
import {
  allOf,
  type Call,
  type Cast,
  conjunctsOf,
  type Expression,
  literal,
  rewrite,
  TRUE,
} from '../expressions/expression.js';
import { isVolatile } from '../expressions/resolve.js';
import type { Plan } from '../plan/plan.js';
import { anyOf, FALSE, not } from './build.js';
import { argsOfCall, signatureOf } from './equality.js';
import { isRandom } from './safety.js';
import { bottomUp, mapExpressions } from './walk.js';

/** A longer string is made for each row, so that it does not swell the plan. */
const MAX_FOLDED_LENGTH = 1024 * 1024;

const OPPOSITES = new Map([
  ['=', '<>'],
  ['<>', '='],
  ['<', '>='],
  ['<=', '>'],
  ['>', '<='],
  ['>=', '<'],
]);

export function foldConstants(root: Plan, environment: Environment): Plan {
  const foldPart = (part: Expression): Expression => {
    if (part.kind !== 'call' && part.kind !== 'cast') return part;
    if (isConstant(part, environment)) return folded(part, environment);
    return part.kind === 'call' && !part.isUser ? simplified(part) : part;
  };
  return bottomUp(root, (plan) => mapExpressions(plan, (expression) => rewrite(expression, foldPart)));
}

function isConstant(part: Call | Cast, { statementTime }: Environment): boolean {
  if (!part.args.every(({ kind }) => kind === 'literal')) return false;
  if (part.kind === 'cast') return true;
  if (part.isUser) return false;
  if (!isVolatile(part)) return true;
  return statementTime !== undefined && !isRandom(part) && part.name !== 'clock_timestamp';
}

function folded(part: Call | Cast, environment: Environment): Expression {
  try {
    const value = evaluate(part, environment);
    return typeof value === 'string' && value.length > MAX_FOLDED_LENGTH ? part : literal(part.type, value);
  } catch (error) {
    // It fails again if a row ever reaches it.
    if (isSqlError(error)) return part;
    throw error;
  }
}

function simplified(part: Call): Expression {
  switch (part.name) {
    case 'and': {
      const args = conjunctsOf(part);
      return args.some((arg) => is(arg, false)) ? FALSE : allOf(args);
    }
    case 'or': {
      const args = part.args
        .flatMap((arg) => argsOfCall(arg, 'or') ?? [arg])
        .filter((arg) => !is(arg, false));
      return args.some((arg) => is(arg, true)) ? TRUE : factored(args);
    }
    case 'not':
      return negated(part.args[0]);
    case 'case':
      return withoutDeadBranches(part);
    default:
      return part;
  }
}

function is(expression: Expression, value: boolean): boolean {
  return expression.kind === 'literal' && expression.value === value;
}

function negated(condition: Expression): Expression {
  if (condition.kind !== 'call' || condition.isUser) return not(condition);
  if (condition.name === 'not') return condition.args[0];
  if (condition.name === 'or') return allOf(condition.args.map(negated));
  const name = OPPOSITES.get(condition.name);
  return name ? { ...condition, name } : not(condition);
}

/** `(a = b AND x) OR (a = b AND y)` is `a = b AND (x OR y)`, which gives a join its key. */
function factored(choices: readonly Expression[]): Expression {
  const isPlainEquality = (condition: Expression): boolean =>
    !!argsOfCall(condition, '=')?.every(({ kind }) => kind === 'column');
  const lists = choices.map(conjunctsOf);
  const common = (lists[0] ?? [])
    .filter(isPlainEquality)
    .filter((each) => lists.every((list) => list.some((other) => signatureOf(other) === signatureOf(each))));
  if (common.length === 0) return anyOf(choices);
  const signatures = new Set(common.map(signatureOf));
  const rest = lists.map((list) => allOf(list.filter((each) => !signatures.has(signatureOf(each)))));
  return allOf([...common, anyOf(rest)]);
}

function withoutDeadBranches(part: Call): Expression {
  const args: Expression[] = [];
  let otherwise = part.args[part.args.length - 1];
  for (let i = 0; i + 1 < part.args.length; i += 2) {
    const [condition, value] = [part.args[i], part.args[i + 1]];
    if (condition.kind !== 'literal') args.push(condition, value);
    if (!is(condition, true)) continue;
    otherwise = value;
    break;
  }
  return args.length === 0 ? otherwise : { ...part, args: [...args, otherwise] };
}
