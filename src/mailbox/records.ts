import { pickItems } from '../core/arrays.js';
import { assemble, type Column, decode, encode, encodeTuples } from './columns.js';

type Maker = (start: number, end: number) => readonly unknown[];

/**
 * The records of a batch, which become objects only when someone reads them. A window's rows go
 * from its state to an output as columns, and so are born on the thread and at the time of their use.
 */
export class Records {
  private constructor(
    readonly length: number,
    private content: readonly unknown[] | Maker,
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
    return new Records(
      columns[0].length,
      (start, end) => assemble(fields, columns, start, end),
      (encodeColumn) => ({ kind: 'objects', fields, columns: columns.map(encodeColumn) }),
    );
  }

  /** From a column that has crossed threads. */
  static decoded(length: number, column: Column): Records {
    return new Records(length, (start, end) => decode(column, start, end));
  }

  static later(length: number, make: () => readonly unknown[]): Records {
    return new Records(length, (start, end) => cut(make(), start, end));
  }

  /** The records, which are made once and kept. */
  get items(): readonly unknown[] {
    this.content = this.read();
    return this.content;
  }

  /**
   * The records, for their last reader. A batch that has waited for a commit is in the old
   * generation, and even as garbage it would keep the records that it held from dying young.
   */
  read(start = 0, end = this.length): readonly unknown[] {
    return typeof this.content === 'function' ? this.content(start, end) : cut(this.content, start, end);
  }

  slice(start: number, end: number): Records {
    return new Records(end - start, (from, to) => this.read(start + from, start + to));
  }

  pick(picks: Int32Array, count: number): Records {
    const items = pickItems(this.items, picks, count);
    return this.encoder === 'tuples' ? Records.ofTuples(items) : Records.of(items);
  }

  encodeToKeep(): Column {
    return this.encode();
  }

  encode(encodeColumn: typeof encode = encode): Column {
    if (this.encoder === 'tuples') return encodeTuples(this.items);
    return this.encoder ? this.encoder(encodeColumn) : encodeColumn(this.items);
  }
}

function cut(items: readonly unknown[], start: number, end: number): readonly unknown[] {
  return end - start === items.length ? items : items.slice(start, end);
}
