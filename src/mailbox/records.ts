import { pickItems } from '../core/arrays.js';
import { assemble, type Column, decode, encode, encodeTuples } from './columns.js';

/**
 * The records of a batch, which become objects only when someone reads them. A window's rows go
 * from its state to an output as columns, and so are born on the thread and at the time of their use.
 */
export class Records {
  private constructor(
    readonly length: number,
    private content: readonly unknown[] | (() => readonly unknown[]),
    private readonly encoder?: 'tuples' | ((encodeColumn: typeof encode) => Column),
  ) {}

  static of(items: readonly unknown[]): Records {
    return new Records(items.length, items);
  }

  /** Arrays of one length, made by us. */
  static ofTuples(tuples: readonly unknown[]): Records {
    return new Records(tuples.length, tuples, 'tuples');
  }

  /** Objects with the given fields, and the values of each field in a column. */
  static ofColumns(fields: readonly string[], columns: readonly (readonly unknown[])[]): Records {
    const encoder = (encodeColumn: typeof encode): Column => ({
      kind: 'objects',
      fields,
      columns: columns.map(encodeColumn),
    });
    return new Records(columns[0].length, () => assemble(fields, columns), encoder);
  }

  /** From a column that has crossed threads. */
  static decoded(length: number, column: Column): Records {
    return new Records(length, () => decode(column));
  }

  static later(length: number, make: () => readonly unknown[]): Records {
    return new Records(length, make);
  }

  get items(): readonly unknown[] {
    if (typeof this.content === 'function') this.content = this.content();
    return this.content;
  }

  pick(picks: Int32Array, count: number): Records {
    const items = pickItems(this.items, picks, count);
    return this.encoder === 'tuples' ? Records.ofTuples(items) : Records.of(items);
  }

  encode(encodeColumn: typeof encode = encode): Column {
    if (this.encoder === 'tuples') return encodeTuples(this.items);
    return this.encoder ? this.encoder(encodeColumn) : encodeColumn(this.items);
  }
}
