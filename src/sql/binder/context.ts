import { isSqlError, SqlError } from '../errors.js';
import type { Environment } from '../expressions/environment.js';
import { type Column, type Expression, literal } from '../expressions/expression.js';
import { MAX_COPIED_PARTS, MAX_NESTING, MAX_PARAMETERS, MAX_PLAN_NODES } from '../limits.js';
import type { Catalog } from '../plan/catalog.js';
import type { Plan } from '../plan/plan.js';
import type { ExpressionTree, Name } from '../syntax/expression-tree.js';
import { parseQuery } from '../syntax/parse.js';
import type { FromTree, QueryTree } from '../syntax/query-tree.js';
import type { Type, TypedValue } from '../values/types.js';
import type { Scope } from './scope.js';

/** Gives the rows of an item of FROM that the catalog doesn't hold, such as a file. */
export type External = (
  from: FromTree,
  context: BindContext,
) => { readonly name: string; readonly plan: Plan } | undefined;

/** The same for an expression, such as a call of one of pg_catalog's functions. It is asked first for each. */
export type ExternalExpression = (tree: ExpressionTree, scope: Scope) => Expression | undefined;

export interface BindOptions {
  readonly catalog: Catalog;
  readonly environment: Environment;
  /** They have no values while a statement is being described. */
  readonly parameters: readonly (TypedValue | { readonly type: Type | undefined })[];
  readonly external?: External | undefined;
  readonly externalExpression?: ExternalExpression | undefined;
}

/** What all parts of one statement share while they are bound. */
export class BindContext {
  readonly catalog: Catalog;
  readonly environment: Environment;
  readonly external: External | undefined;
  readonly externalExpression: ExternalExpression | undefined;
  /** The ids of the relations and functions that the statement names, also through views. */
  readonly reads = new Set<number>();
  readonly parameterTypes: (Type | undefined)[];
  /** How and where each reference to a column was written. */
  readonly spellings = new WeakMap<Expression, Name>();
  /** Of the query that is being bound. */
  planNodes = 0;
  private missingParameter: Name | undefined;
  private copiedParts = 0;
  private depth = 0;
  private nextId = 0;
  private readonly parameters: BindOptions['parameters'];
  private readonly parsed = new Map<string, QueryTree>();

  constructor({ catalog, environment, parameters, external, externalExpression }: BindOptions) {
    this.catalog = catalog;
    this.environment = environment;
    this.external = external;
    this.externalExpression = externalExpression;
    this.parameters = parameters;
    this.parameterTypes = parameters.map(({ type }) => (type === 'unknown' ? undefined : type));
  }

  id(): number {
    return this.nextId++;
  }

  column(name: string, type: Type): Column {
    return { id: this.id(), name, type };
  }

  /** New columns with the same names and types. */
  columnsLike(fields: readonly Pick<Column, 'name' | 'type'>[]): Column[] {
    return fields.map(({ name, type }) => this.column(name, type));
  }

  parameter(index: number, at: number): Expression {
    if (index < 0 || index >= MAX_PARAMETERS) {
      throw new SqlError('undefined_parameter', `there is no parameter $${index + 1}`, { at });
    }
    const given = this.parameters[index];
    if (given && 'value' in given) return literal(given.type, given.value);
    this.missingParameter ??= { text: `$${index + 1}`, at };
    while (this.parameterTypes.length <= index) this.parameterTypes.push(undefined);
    return { kind: 'parameter', type: this.parameterTypes[index] ?? 'unknown', index };
  }

  /** A statement with a parameter that has no value can be described, but not run. */
  checkParameters(): void {
    if (!this.missingParameter) return;
    const { text, at } = this.missingParameter;
    throw new SqlError('undefined_parameter', `there is no value for the parameter ${text}`, { at });
  }

  /** If it is a parameter that its place has just given a type, its later uses get that type. */
  settle(expression: Expression): void {
    if (expression.kind === 'cast') this.settle(expression.args[0]);
    if (expression.kind !== 'parameter' || expression.type === 'unknown') return;
    this.parameterTypes[expression.index] ??= expression.type;
  }

  /** The limits hold for each query of a statement by itself. */
  startQuery(): void {
    this.planNodes = 0;
    this.copiedParts = 0;
  }

  countNodes(count: number): void {
    this.planNodes += count;
    if (this.planNodes <= MAX_PLAN_NODES) return;
    throw new SqlError('statement_too_complex', `a query may have at most ${MAX_PLAN_NODES} steps`, {
      hint: 'Each use of a view or a CTE, and each grouping set, counts in full. A materialized view counts as one.',
    });
  }

  countCopies(parts: number): void {
    this.copiedParts += parts;
    if (this.copiedParts <= MAX_COPIED_PARTS) return;
    const reason = 'the expressions are too large once their functions and comparisons are written out';
    throw new SqlError('statement_too_complex', reason);
  }

  /** Binds the stored text of a view or a function. The user can't see that text, so errors point at `at`. */
  inside<T>(text: string, at: number, bind: (tree: QueryTree) => T): T {
    try {
      if (++this.depth > MAX_NESTING) {
        const reason = `views and functions may be nested at most ${MAX_NESTING} deep`;
        throw new SqlError('statement_too_complex', reason);
      }
      const tree = this.parsed.get(text) ?? parseQuery(text);
      this.parsed.set(text, tree);
      return bind(tree);
    } catch (error) {
      if (isSqlError(error)) error.at = at;
      throw error;
    } finally {
      this.depth--;
    }
  }
}
