/** Expressions as EXPLAIN shows them. */
import { toText } from '../values/text.js';
import { displayName } from '../values/type-names.js';
import type { Call, Expression, Literal } from './expression.js';
import { isOperator } from './pick-overload.js';
import { splitQuantified } from './special-forms.js';

const INFIX_WORDS = ['and', 'or', 'is not distinct from'];
const OPEN_ENDED = [...INFIX_WORDS, 'not', 'is null', 'in'];

function printLiteral({ type, value }: Literal): string {
  if (value === null) return 'NULL';
  if (type === 'boolean') return String(value);
  const text = toText(type, value);
  if (/^(int\d|float\d|numeric)$/.test(type) && /\d$/.test(text)) return text;
  const quoted = `'${text.replaceAll("'", "''")}'`;
  return type === 'varchar' || type === 'unknown' ? quoted : `${quoted}::${displayName(type)}`;
}

function printCase(args: readonly string[]): string {
  const words = args.map(
    (arg, i) => `${i % 2 === 1 ? 'THEN' : i === args.length - 1 ? 'ELSE' : 'WHEN'} ${arg}`,
  );
  return `CASE ${words.join(' ')} END`;
}

export function printExpression(expression: Expression, nameOf: (id: number) => string): string {
  function operand(part: Expression): string {
    const isOpenEnded = part.kind === 'call' && (isOperator(part.name) || OPEN_ENDED.includes(part.name));
    return isOpenEnded ? `(${print(part)})` : print(part);
  }

  function printCall({ name, args }: Call): string {
    const quantified = splitQuantified(name);
    if (quantified) return `${operand(args[0])} ${name.toUpperCase()} (${print(args[1])})`;
    if (name === 'not') return `NOT ${operand(args[0])}`;
    if (name === 'is null') return `${operand(args[0])} IS NULL`;
    if (name === 'in') return `${operand(args[0])} IN (${args.slice(1).map(print).join(', ')})`;
    if (name === 'case') return printCase(args.map(print));
    if (name === 'array') return `ARRAY[${args.map(print).join(', ')}]`;
    if (name === 'subscript') return `${operand(args[0])}[${print(args[1])}]`;
    if (!isOperator(name) && !INFIX_WORDS.includes(name)) return `${name}(${args.map(print).join(', ')})`;
    return args.length === 1 ? name + operand(args[0]) : args.map(operand).join(` ${name.toUpperCase()} `);
  }

  function print(part: Expression): string {
    switch (part.kind) {
      case 'literal':
        return printLiteral(part);
      case 'column':
        return nameOf(part.id);
      case 'parameter':
        return `$${part.index + 1}`;
      case 'cast':
        return `${operand(part.args[0])}::${displayName(part.type)}${part.modifier ? `(${part.modifier.join(', ')})` : ''}`;
      case 'call':
        return printCall(part);
      case 'subquery':
        return `(${part.form} subquery)`;
    }
  }

  return print(expression);
}
