/** Expressions as functions of rows. */
import type { Row, Value } from '../values/types.js';
import { converterOf } from './casts.js';
import { Emitter } from './emit.js';
import type { Environment } from './environment.js';
import type { Column, Expression } from './expression.js';

function placesIn(row: string, columns: readonly Column[]): [number, string][] {
  return columns.map(({ id }, position) => [id, `${row}[${position}]`]);
}

export function compile(
  expression: Expression,
  columns: readonly Column[],
  environment: Environment,
): (row: Row) => Value {
  const emitter = new Emitter(new Map(placesIn('row', columns)), environment);
  return emitter.code.toFunction('row', emitter.emit(expression));
}

export function compilePair(
  expression: Expression,
  left: readonly Column[],
  right: readonly Column[],
  environment: Environment,
): (left: Row, right: Row) => Value {
  const emitter = new Emitter(new Map([...placesIn('left', left), ...placesIn('right', right)]), environment);
  return emitter.code.toFunction('left, right', emitter.emit(expression));
}

/** Its function gives `undefined`, and computes nothing more, unless `condition` is true. */
export function compileRow(
  expressions: readonly Expression[],
  columns: readonly Column[],
  environment: Environment,
  condition?: Expression,
): (row: Row) => Row | undefined {
  const emitter = new Emitter(new Map(placesIn('row', columns)), environment);
  const made = `[${emitter.list(expressions)}]`;
  return emitter.code.toFunction(
    'row',
    condition ? `${emitter.emit(condition)} ? ${made} : undefined` : made,
  );
}

/** For an expression that names no column. A literal, or a cast of one, generates no code. */
export function evaluate(expression: Expression, environment: Environment): Value {
  if (expression.kind === 'literal') return expression.value;
  if (expression.kind !== 'cast') return compile(expression, [], environment)([]);
  const value = evaluate(expression.args[0], environment);
  const convert = value === null ? undefined : converterOf(expression);
  return convert ? convert(value) : value;
}
