/** The materialized view behind `--follow`. Its columns are c1, c2 and so on, as a query's may repeat a name. */
import type { Parsed, Session } from '../../sql/database/session-contract.js';
import type { ExpressionTree } from '../../sql/syntax/expression-tree.js';
import type { QueryTree, SelectItem } from '../../sql/syntax/query-tree.js';
import type { Statement } from '../../sql/syntax/statement-tree.js';
import type { Field } from '../../sql/values/types.js';
import { complain } from '../terminal.js';

export const VIEW = 'millrace --follow';

export interface FollowedView {
  /** Those of the query. The view may have more after them, to be sorted by. */
  readonly columns: readonly Field[];
  /** A query of its rows, in the order that was asked for. */
  readonly select: string;
}

export async function createView(
  { statement: { at, end }, text }: Parsed,
  query: QueryTree,
  session: Session,
  signal: AbortSignal,
): Promise<FollowedView> {
  const described = await session.describe({ statement: { kind: 'select', query, at, end }, text }, []);
  const columns = described.columns as readonly Field[];
  const extras: SelectItem[] = [];
  const keys = query.order.map(({ expression, descending, nulls }) => {
    const number =
      numberOf(expression, columns) || columns.length + extras.push({ expression, alias: { text: '?', at } });
    return `c${number}${descending ? ' DESC' : ''}${nulls ? ` NULLS ${nulls}` : ''}`;
  });
  const { body } = query;
  const canSort = extras.length === 0 || body.kind === 'select';
  const widened = body.kind === 'select' ? { ...body, items: [...body.items, ...extras] } : body;
  const names = Array.from({ length: columns.length + (canSort ? extras.length : 0) }, (_, i) => `c${i + 1}`);
  const statement: Statement = {
    kind: 'create materialized view',
    at,
    end,
    name: { schema: undefined, name: { text: VIEW, at } },
    ifNotExists: false,
    columns: names.map((name) => ({ text: name, at })),
    query: { ...query, body: widened },
    querySpan: { at, end },
    emitsOnClose: false,
  };
  const { notices } = await session.execute({ statement, text }, [], signal);
  for (const notice of notices) complain('notice', notice);
  // Ties are broken by every column, so that rows keep their places from one drawing to the next.
  const shown = names.slice(0, columns.length);
  return {
    columns,
    select: `SELECT ${shown} FROM "${VIEW}" ORDER BY ${[...(canSort ? keys : []), ...shown]}`,
  };
}

/** The number of the column that a key of ORDER BY names, or 0. */
function numberOf(key: ExpressionTree, columns: readonly Field[]): number {
  if (key.kind === 'number') return Number(key.text);
  const isBare = key.kind === 'name' && key.parts.length === 1;
  return isBare ? columns.findIndex(({ name }) => name === key.parts[0].text) + 1 : 0;
}
