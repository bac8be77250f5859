/**
 * Gives the binder the relations, functions and types of pg_catalog and information_schema, for one
 * statement. A relation becomes a list of VALUES, and a function one of the statement's user functions.
 */
import { checkPlain } from '../binder/calls.js';
import { COMPARISONS } from '../binder/comparisons.js';
import type { BindContext } from '../binder/context.js';
import { bindExpression, type TreeOf } from '../binder/expression.js';
import type { Scope } from '../binder/scope.js';
import { convert } from '../binder/typing.js';
import { unsupported } from '../errors.js';
import type { UserAggregate, UserScalar } from '../expressions/environment.js';
import { type Expression, literal } from '../expressions/expression.js';
import { pickOverload } from '../expressions/resolve.js';
import type { Plan } from '../plan/plan.js';
import type { CallTree, ExpressionTree } from '../syntax/expression-tree.js';
import type { FromTree } from '../syntax/query-tree.js';
import { typeNamed } from '../values/type-names.js';
import type { Type, Value } from '../values/types.js';
import { CLASS_RELATIONS } from './class-relations.js';
import { CATALOG_FUNCTIONS } from './functions.js';
import { INFORMATION_SCHEMA } from './information-schema.js';
import { NAMING_TYPES, type NamingType, requireOid } from './names.js';
import { Objects, type Schema, type Viewpoint } from './objects.js';
import { OTHER_RELATIONS } from './other-relations.js';
import type { Virtual } from './virtual.js';

const inSchema = (schema: Schema, all: Readonly<Record<string, Virtual>>) =>
  Object.entries(all).map(([name, virtual]) => ({ schema, name, ...virtual }));

const RELATIONS = [
  ...inSchema('pg_catalog', { ...CLASS_RELATIONS, ...OTHER_RELATIONS }),
  ...inSchema('information_schema', INFORMATION_SCHEMA),
];

export class SystemCatalogs {
  /** The users' own, and those that this statement calls. The statement must run with them. */
  readonly functions: Map<string, UserScalar | UserAggregate>;
  private listed: Objects | undefined;

  constructor(
    private readonly viewpoint: Viewpoint,
    /** Such as 'a materialized view', if the statement makes something that keeps its plan. */
    private readonly keeper: string | undefined,
  ) {
    this.functions = new Map(viewpoint.functions);
  }

  /** A user's relation hides one of these, unless the schema is named. */
  relation(from: FromTree, context: BindContext): { readonly name: string; readonly plan: Plan } | undefined {
    if (from.kind !== 'relation') return undefined;
    const [schema, name] = [from.name.schema?.text, from.name.name.text];
    const found = RELATIONS.find((each) => each.name === name && each.schema === (schema ?? 'pg_catalog'));
    if (!found || (!schema && context.catalog.relations.some((each) => each.name === name))) return undefined;
    const objects = this.objectsFor(`${found.schema}.${name}`, from.at);
    const columns = context.columnsLike(found.columns);
    const rows = found.rows(objects).map((row) => row.map((value, i) => literal(columns[i].type, value)));
    return { name, plan: { kind: 'values', columns, rows } };
  }

  expression(tree: ExpressionTree, scope: Scope): Expression | undefined {
    if (tree.kind === 'call') return this.call(tree, scope);
    if (tree.kind === 'cast') return this.cast(tree, scope);
    // What is compared is the OID.
    if (tree.kind === 'operator' && COMPARISONS.includes(tree.name) && tree.operands.some(namingTypeOf)) {
      return bindExpression({ ...tree, operands: tree.operands.map(asOid) }, scope);
    }
    if (tree.kind === 'in' && (namingTypeOf(tree.operand) || tree.list.some(namingTypeOf))) {
      return bindExpression({ ...tree, operand: asOid(tree.operand), list: tree.list.map(asOid) }, scope);
    }
    return undefined;
  }

  private call(tree: CallTree, scope: Scope): Expression | undefined {
    const { name, schema, at } = tree;
    const found = CATALOG_FUNCTIONS.get(name);
    if (!found || (schema !== undefined && schema !== 'pg_catalog')) return undefined;
    const { functions, catalog } = this.viewpoint;
    if (!schema && (functions.has(name) || catalog.functions.some((each) => each.name === name)))
      return undefined;
    checkPlain(tree, scope);
    const objects = this.objectsFor(`${name}()`, at);
    const takesOid = (i: number): boolean => found.signatures.some((each) => each[i] === 'oid');
    const given = tree.args.map((arg, i) => bindExpression(takesOid(i) ? asOid(arg) : arg, scope));
    const signatures = found.signatures.map((each) => ({
      args: each.map((arg) => (arg === 'oid' ? 'int8' : arg)),
    }));
    const { args } = pickOverload(name, signatures, given);
    for (const arg of args) scope.context.settle(arg);
    return this.callOf(name, found.returns, args, (...values) => found.run(objects, ...(values as never[])));
  }

  private cast(tree: TreeOf<'cast'>, scope: Scope): Expression | undefined {
    const naming = namingTypeOf(tree);
    if (naming) {
      const objects = this.objectsFor(`the type ${tree.type.name}`, tree.at);
      const nameOf = (oid: Value): string =>
        naming.nameOf(objects, oid as number) ?? (oid ? String(oid) : '-');
      return this.callOf(`${tree.type.name}out`, 'varchar', [this.oidOf(tree, naming, scope)], nameOf);
    }
    const inner = namingTypeOf(tree.operand);
    const type = typeNamed(tree.type.name, tree.type.isArray);
    if (!inner || (type !== 'int4' && type !== 'int8')) return undefined;
    return convert(this.oidOf(tree.operand as TreeOf<'cast'>, inner, scope), type, scope, 'explicit');
  }

  private oidOf({ operand, type, at }: TreeOf<'cast'>, naming: NamingType, scope: Scope): Expression {
    const objects = this.objectsFor(`the type ${type.name}`, at);
    const given = bindExpression(operand, scope);
    if (given.type !== 'unknown' && given.type !== 'varchar') return convert(given, 'int8', scope);
    const read = (text: Value): number => requireOid(naming, objects, text as string);
    if (given.kind === 'literal') return literal('int8', given.value === null ? null : read(given.value));
    return this.callOf(`${type.name}in`, 'int8', [convert(given, 'varchar', scope)], read);
  }

  /** It is NULL if its first argument is. */
  private callOf(
    name: string,
    type: Type,
    args: readonly Expression[],
    run: (...values: Value[]) => Value | undefined,
  ): Expression {
    const types = args.map((arg) => arg.type);
    // A user function has one signature, so each overload needs a name of its own.
    const fullName = `pg_catalog.${[name, ...types].join('_')}`;
    this.functions.set(fullName, {
      kind: 'scalar',
      args: types,
      returns: type,
      run: (...values) => (values[0] === null ? null : (run(...values) ?? null)),
    });
    return { kind: 'call', type, name: fullName, args, isUser: true };
  }

  private objectsFor(what: string, at: number): Objects {
    if (this.keeper) {
      const hint = 'What the system catalogs say is not kept current. A query or a plain view can use them.';
      throw unsupported(`${what} in ${this.keeper}`, at, hint);
    }
    this.listed ??= new Objects(this.viewpoint, RELATIONS);
    return this.listed;
  }
}

function namingTypeOf(tree: ExpressionTree): NamingType | undefined {
  return tree.kind === 'cast' && !tree.type.isArray ? NAMING_TYPES.get(tree.type.name) : undefined;
}

function asOid(tree: ExpressionTree): ExpressionTree {
  if (!namingTypeOf(tree)) return tree;
  const { at } = tree;
  return { kind: 'cast', at, operand: tree, type: { name: 'oid', modifier: [], isArray: false, at } };
}
