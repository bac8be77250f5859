import { SqlError, unsupported } from '../errors.js';
import type { Plan } from '../plan/plan.js';
import { inputsOf } from '../plan/shape.js';
import type { CteTree, SetTree } from '../syntax/query-tree.js';
import { displayName } from '../values/type-names.js';
import type { Field } from '../values/types.js';
import { withCtes } from './ctes.js';
import { bindQueryTree, finishQuery, withoutBrackets } from './query.js';
import { type Result, unordered, visibleColumns } from './result.js';
import type { Scope } from './scope.js';
import { bindSide, combine, conformed, sidesOf, typesOf } from './set-operations.js';
import { pointingAt } from './typing.js';
import { columnType } from './values.js';

/** Binds one query of WITH RECURSIVE. It may turn out not to name itself. */
export class Recursion {
  private readonly id: number;
  /** Those of the part before UNION, once that is bound. */
  private fields: readonly Field[] | undefined;
  /** Where the query names itself. */
  private usedAt: number | undefined;

  constructor(
    private readonly tree: CteTree,
    private readonly scope: Scope,
  ) {
    this.id = scope.context.id();
  }

  /** The rows of the round before. */
  working(at: number): Result {
    if (!this.fields) throw this.misplaced('only after the UNION of "base UNION [ALL] step"', at);
    if (this.usedAt !== undefined) throw this.misplaced('only once', at);
    this.usedAt = at;
    return unordered({ kind: 'working', id: this.id, columns: this.scope.context.columnsLike(this.fields) });
  }

  bind(): Result {
    const query = withoutBrackets(this.tree.query);
    const { body } = query;
    if (body.kind !== 'set' || body.operation !== 'union') return bindQueryTree(query, this.scope);
    const scope = withCtes(query, this.scope);
    const base = bindSide(body.left, scope);
    this.fields = visibleColumns(base);
    const step = bindSide(body.right, scope);
    if (this.usedAt === undefined) return finishQuery(combine(body, base, step, scope, {}), query, scope);
    const extra = query.order[0]?.expression ?? query.limit ?? query.offset;
    if (extra) throw unsupported('ORDER BY, LIMIT or OFFSET in a recursive query', extra.at);
    if (body.corresponding) throw unsupported('CORRESPONDING in a recursive query', body.at);
    return pointingAt(body.at, () => this.plan(body, base, step));
  }

  private plan(tree: SetTree, baseResult: Result, stepResult: Result): Result {
    const { context } = this.scope;
    const columns = context.columnsLike(visibleColumns(baseResult));
    const types = columns.map(({ type }) => type);
    const sides = sidesOf(tree, baseResult, stepResult);
    typesOf(sides[1]).forEach((type, i) => {
      const overall = columnType([types[i], type], 'UNION');
      if (overall === types[i]) return;
      const reason = `column ${i + 1} of "${this.tree.name.text}" starts as ${displayName(types[i])}, but becomes ${displayName(overall)}`;
      throw new SqlError('datatype_mismatch', reason, { hint: 'Cast it in the part before UNION.' });
    });
    const [base, step] = sides.map((side) => conformed(side, types, this.scope));
    const uses = this.usesIn(step);
    if (uses !== 1)
      throw this.misplaced(uses > 1 ? 'only once' : 'only in FROM, and not in a subquery', this.usedAt);
    context.countNodes(1);
    return unordered({ kind: 'recursive', id: this.id, base, step, all: tree.all, columns });
  }

  /** Counts the `working` nodes, and refuses one below a node that more rows could make give less. */
  private usesIn(plan: Plan): number {
    if (plan.kind === 'working') return plan.id === this.id ? 1 : 0;
    if (plan.kind === 'shared') return 0;
    let uses = 0;
    inputsOf(plan).forEach((input, side) => {
      const found = this.usesIn(input);
      const place = found > 0 && forbiddenPlace(plan, side === 0);
      if (place) throw this.misplaced(`only if it is not ${place}`, this.usedAt);
      uses += found;
    });
    return uses;
  }

  private misplaced(rule: string, at: number | undefined): SqlError {
    return new SqlError('invalid_recursion', `"${this.tree.name.text}" can name itself ${rule}`, { at });
  }
}

function forbiddenPlace(plan: Plan, isLeft: boolean): string | false {
  switch (plan.kind) {
    case 'aggregate':
      return plan.calls.length > 0 && 'under an aggregate function';
    case 'join':
      return (
        ['full', isLeft ? 'right' : 'left'].includes(plan.type) &&
        'on the side of an outer join that may be NULL'
      );
    case 'set-operation':
      return (
        (plan.all || (plan.operation === 'except' && !isLeft)) && `in this ${plan.operation.toUpperCase()}`
      );
    default:
      return false;
  }
}
