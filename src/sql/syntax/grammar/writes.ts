/** INSERT, UPDATE and DELETE, each from after its first word. */
import { unsupported } from '../../errors.js';
import type { ExpressionTree, Name } from '../expression-tree.js';
import type { QueryTree, RelationName, SelectItem } from '../query-tree.js';
import type { Assignment, Delete, Insert, OnConflict, Update } from '../statement-tree.js';
import { PlainName } from '../tokens.js';
import { QueryGrammar } from './queries.js';

export abstract class WriteGrammar extends QueryGrammar {
  protected readonly insert = this.rule('insert', (): Insert => {
    this.take('into');
    const table = this.relationName();
    const alias = this.after('as', () => this.name());
    const columns = this.optionalColumnNames();
    this.refuse('overriding');
    const query = this.choose<QueryTree | undefined>(
      { default: () => this.giving(undefined, 'values') },
      this.query,
    );
    const onConflict = this.when(this.sees('on'), this.onConflict);
    return { kind: 'insert', table, alias, columns, query, onConflict, returning: this.returning() };
  });

  private readonly onConflict = this.rule('on conflict', (): OnConflict => {
    const at = this.here();
    this.take('on', 'conflict');
    this.refuse('on constraint', 'ON CONFLICT ON CONSTRAINT', 'Name the columns of the key.');
    const columns = this.optionalColumnNames();
    this.refuse('where', 'a WHERE before the DO of ON CONFLICT');
    this.take('do');
    return this.choose<OnConflict>({
      nothing: () => ({ at, columns, assignments: [], where: undefined }),
      update: () => ({ at, columns, assignments: this.assignments(), where: this.where() }),
    });
  });

  protected readonly update = this.rule(
    'update',
    (): Update => ({
      kind: 'update',
      ...this.target(),
      assignments: this.assignments(),
      from: this.after('from', this.fromList) ?? [],
      where: this.where(),
      returning: this.returning(),
    }),
  );

  protected readonly delete = this.rule('delete', (): Delete => {
    this.take('from');
    return {
      kind: 'delete',
      ...this.target(),
      from: this.after('using', this.fromList) ?? [],
      where: this.where(),
      returning: this.returning(),
    };
  });

  private target(): { readonly table: RelationName; readonly alias: Name | undefined } {
    this.accept('only');
    const table = this.relationName();
    const hasAlias = this.accept('as') || (this.seesKind(PlainName) && this.peek() !== 'set');
    return { table, alias: this.when(hasAlias, () => this.name()) };
  }

  private readonly assignments = this.rule('assignments', (): Assignment[] => {
    this.take('set');
    const one = (): Assignment[] => {
      const column = this.name();
      this.refuse('[', 'setting a part of a column');
      const hint = 'Name the column without its table.';
      this.reject(this.peek() === '.', 'syntax error: SET takes the name of a column', column.at, hint);
      return [{ column, value: this.expressionAfter('=') }];
    };
    return this.list(() => this.either(this.sees('('), () => this.rowAssignment(), one)).flat();
  });

  /** `(a, b) = (1, 2)` */
  private rowAssignment(): Assignment[] {
    const columns = this.columnNames();
    const row = this.expressionAfter('=');
    return this.ACTION(() => {
      if (row.kind !== 'row')
        throw unsupported('setting a list of columns to anything but a list of values', row.at);
      const reason = `${row.items.length} values are given for ${columns.length} columns`;
      this.reject(row.items.length !== columns.length, reason, row.at);
      return columns.map((column, i) => ({ column, value: row.items[i] }));
    });
  }

  private where(): ExpressionTree | undefined {
    this.refuse('where current of');
    return this.after('where', this.expression);
  }

  private returning(): SelectItem[] {
    return this.after('returning', this.selectItems) ?? [];
  }
}
