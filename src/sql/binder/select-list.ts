import { SqlError } from '../errors.js';
import { coerce } from '../expressions/coerce.js';
import type { Expression } from '../expressions/expression.js';
import { MAX_COLUMNS } from '../limits.js';
import type { ExpressionTree, Name } from '../syntax/expression-tree.js';
import type { SelectItem } from '../syntax/query-tree.js';
import { bindExpression } from './expression.js';
import { fingerprint } from './fingerprint.js';
import { outputName } from './output-names.js';
import type { Wishes } from './result.js';
import { mention, type Named, NO_NAMES, resolveRange, type Scope } from './scope.js';
import { pointingAt, typed } from './typing.js';

export interface Output extends Named {
  readonly at: number;
}

export function checkWidth(width: number, at: number): void {
  if (width <= MAX_COLUMNS) return;
  throw new SqlError('program_limit_exceeded', `a query may have at most ${MAX_COLUMNS} columns`, { at });
}

export function bindItems(items: readonly SelectItem[], scope: Scope): Output[] {
  const outputs: Output[] = [];
  for (const { expression: tree, alias } of items) {
    const { at } = tree;
    if (tree.kind === 'star') {
      for (const column of columnsOfStar(tree.parts, at, scope)) {
        outputs.push({
          name: column.name,
          expression: mention(column, { text: column.name, at }, scope),
          at,
        });
      }
    } else {
      const expression = bindExpression(tree, scope);
      outputs.push({ name: alias?.text ?? outputName(tree, expression), expression, at });
    }
    checkWidth(outputs.length, at);
  }
  return outputs;
}

function columnsOfStar(parts: readonly Name[], at: number, scope: Scope): readonly Named[] {
  if (parts.length > 0) return resolveRange(parts, scope).columns;
  if (scope.names === NO_NAMES) throw new SqlError('syntax_error', 'SELECT * needs a FROM', { at });
  return scope.names.columns;
}

/** The columns of a query, which later clauses can name by alias or position, and then those that they add. */
export class SelectList {
  readonly outputs: Output[];
  readonly width: number;
  readonly untyped: (Expression | undefined)[];

  constructor(given: readonly Output[], scope: Scope, { hints, staysUntyped }: Wishes = {}) {
    this.width = given.length;
    this.untyped = given.map(({ expression }) => (expression.type === 'unknown' ? expression : undefined));
    this.outputs = given.map((output, i) => {
      const { expression, at } = output;
      if (expression.type !== 'unknown') return output;
      if (staysUntyped) return { ...output, expression: coerce(expression, 'varchar', 'implicit') };
      return { ...output, expression: pointingAt(at, () => typed(expression, scope, hints?.[i])) };
    });
  }

  /** For ORDER BY and DISTINCT ON, where an alias hides a column of the input. */
  positionFor(tree: ExpressionTree, scope: Scope): number {
    return this.find(tree, scope.clause) ?? this.include(typed(bindExpression(tree, scope), scope), tree.at);
  }

  include(expression: Expression, at: number): number {
    const print = fingerprint(expression);
    const position = this.outputs.findIndex((output) => fingerprint(output.expression) === print);
    if (position >= 0) return position;
    checkWidth(this.outputs.length - this.width, at);
    return this.outputs.push({ name: '?column?', expression, at }) - 1;
  }

  /** The position of the column that a bare name or number stands for. */
  find(tree: ExpressionTree, clause: string): number | undefined {
    const { at } = tree;
    if (tree.kind === 'name' && tree.parts.length === 1) return this.findNamed(tree.parts[0], clause);
    const written = constantOf(tree);
    if (written === undefined) return undefined;
    if (!/^-?\d+$/.test(written)) {
      throw new SqlError('syntax_error', `a constant in ${clause} must be the position of a column`, { at });
    }
    if (Number(written) >= 1 && Number(written) <= this.width) return Number(written) - 1;
    throw new SqlError(
      'invalid_column_reference',
      `${clause} position ${written} is not in the select list`,
      { at },
    );
  }

  private findNamed({ text, at }: Name, clause: string): number | undefined {
    const found = this.outputs.slice(0, this.width).filter(({ name }) => name === text);
    if (new Set(found.map(({ expression }) => fingerprint(expression))).size > 1) {
      throw new SqlError('ambiguous_column', `${clause} "${text}" is ambiguous`, { at });
    }
    return found.length > 0 ? this.outputs.indexOf(found[0]) : undefined;
  }
}

/** The text of a number, or the kind of another constant. */
function constantOf(tree: ExpressionTree): string | undefined {
  if (tree.kind === 'number') return tree.text;
  if (tree.kind === 'string' || tree.kind === 'null' || tree.kind === 'boolean') return tree.kind;
  if (tree.kind !== 'operator' || tree.name !== '-' || tree.operands.length > 1) return undefined;
  return tree.operands[0].kind === 'number' ? `-${tree.operands[0].text}` : undefined;
}
