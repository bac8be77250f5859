/** WITH. Each query of it is bound once, however often it is named. */
import { SqlError, unsupported } from '../errors.js';
import type { CteTree, QueryTree } from '../syntax/query-tree.js';
import { sharer } from './copies.js';
import { bindQueryTree } from './query.js';
import { Recursion } from './recursion.js';
import type { Result } from './result.js';
import type { Scope } from './scope.js';

export class Cte {
  private another: (() => Result) | undefined;
  private recursion: Recursion | undefined;

  constructor(
    readonly tree: CteTree,
    private readonly scope: Scope,
    /** In WITH RECURSIVE, those of its list that are being bound, the innermost last. */
    private readonly open: Cte[] | undefined,
  ) {}

  /** Its rows, for one more item of FROM. */
  use(at: number): Result {
    if (!this.recursion) return this.bind()();
    if (this.open?.at(-1) !== this) throw unsupported('mutual recursion between the queries of WITH', at);
    return this.recursion.working(at);
  }

  bind(): () => Result {
    if (this.another) return this.another;
    const { tree, scope, open } = this;
    const { context } = scope;
    const nodesBefore = context.planNodes;
    open?.push(this);
    this.recursion = open && new Recursion(tree, scope);
    const { plan, width, order } = this.recursion?.bind() ?? bindQueryTree(tree.query, scope);
    this.recursion = undefined;
    open?.pop();
    if (tree.columns.length > width) {
      const reason = `"${tree.name.text}" has ${width} columns, but ${tree.columns.length} names are given`;
      throw new SqlError('invalid_column_reference', reason, { at: tree.name.at });
    }
    const use = sharer(plan, context.planNodes - nodesBefore, context);
    this.another = () => ({ plan: use(), width, order });
    return this.another;
  }
}

/** Each query sees those before it. With RECURSIVE it sees them all. */
export function withCtes({ ctes: trees, isRecursive }: QueryTree, outer: Scope): Scope {
  if (trees.length === 0) return outer;
  const own = new Map<string, Cte>();
  const scope = { ...outer, ctes: { own, outer: outer.ctes } };
  const open = isRecursive ? [] : undefined;
  for (const tree of trees) {
    const { text, at } = tree.name;
    if (own.has(text)) throw new SqlError('duplicate_alias', `WITH has two queries called "${text}"`, { at });
    const cte = new Cte(tree, scope, open);
    if (!isRecursive) cte.bind();
    own.set(text, cte);
  }
  for (const cte of own.values()) cte.bind();
  return scope;
}

/** From the inside out. */
export function ctesOf(scope: Scope): ReadonlyMap<string, Cte>[] {
  const levels: ReadonlyMap<string, Cte>[] = [];
  for (let level = scope.ctes; level; level = level.outer) levels.push(level.own);
  return levels;
}
