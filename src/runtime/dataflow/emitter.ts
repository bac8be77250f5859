import type { Key } from '../../core/keys.js';
import type { Output, Result } from '../../operators/operator.js';
import { type Block, type Marks, NO_MARKS, NO_ROWS, RESULTS, type Rows } from './batch.js';
import { positionOf } from './positions.js';
import { pickItems, pickNumbers } from './rows.js';
import type { Vertex } from './topology.js';

/** The `out` of an operator. It notes which record each emitted one came from, and adds the columns later. */
export class Emitter implements Output<unknown> {
  block!: Block;
  input = 0;
  /** The row in hand, or -1 between rows, when `after` is the index of the last source record. */
  row = -1;
  after = -1;
  late = 0;
  private source: Rows = NO_ROWS;

  private records: unknown[] = [];
  private parents = new Int32Array(64);
  private stamps = new Float64Array(64);
  private stamped: 'times' | 'watermarks' | 'keys' | undefined;
  /** Keys, or counts of flatMap results, or the ties of results. */
  private extras: Key[] = [];
  private resultIndexes: number[] = [];
  private marks: { after: number[]; values: number[] } | undefined;
  private passedMarks = NO_MARKS;

  constructor(
    private readonly vertex: Vertex,
    readonly reject: (record: unknown, error: unknown) => void,
  ) {}

  begin(block: Block, rows: Rows): void {
    this.block = block;
    this.source = rows;
    this.row = -1;
  }

  get length(): number {
    return this.records.length;
  }

  get time(): number {
    const { times } = this.source;
    return times === undefined ? this.block.time : times[this.row];
  }

  get watermark(): number {
    const { watermarks } = this.source;
    return watermarks === undefined ? -Infinity : watermarks[this.row];
  }

  get key(): Key {
    return (this.source.keys as readonly Key[])[this.row];
  }

  emit(record: unknown): void {
    const count = this.records.length;
    if (count === this.parents.length) this.grow();
    this.parents[count] = this.row;
    this.records.push(record);
  }

  emitWithKey(record: unknown, key: Key): void {
    this.emit(record);
    this.extras.push(key);
    this.stamped = 'keys';
  }

  emitWithTime(record: unknown, time: number): void {
    this.emit(record);
    this.stamps[this.records.length - 1] = time;
    this.stamped = 'times';
  }

  emitWithWatermark(record: unknown, watermark: number): void {
    this.emit(record);
    this.stamps[this.records.length - 1] = watermark;
    this.stamped = 'watermarks';
  }

  /** Emits the `n`-th of the records that the row in hand expands to. */
  emitNth(record: unknown, n: number): void {
    this.emit(record);
    this.extras.push(n);
  }

  emitResult({ record, time, tie }: Result<unknown>): void {
    this.emitWithTime(record, time);
    this.extras.push(tie);
    this.resultIndexes.push(this.after);
  }

  /** Takes back the last `count` records of `emitNth`. */
  retract(count: number): void {
    this.records.length -= count;
    this.extras.length -= count;
  }

  advance(watermark: number): void {
    this.marks ??= { after: [], values: [] };
    this.marks.after.push(this.row < 0 ? this.after : this.source.index[this.row]);
    this.marks.values.push(watermark);
  }

  /** For an operator that has no watermarks of its own. */
  passOn({ after, values }: Marks): void {
    this.passedMarks = { after, values };
  }

  countLate(): void {
    this.late++;
  }

  /** The position of the row in hand, cut or padded to `length`. */
  positionInHand(length: number): Key[] {
    return positionOf(this.source, this.row, length);
  }

  positionOfResult({ time, tie }: Result<unknown>): Key[] {
    return [this.after, RESULTS + this.vertex.id, time, tie];
  }

  takeMarks(): Marks {
    const marks = this.marks ?? this.passedMarks;
    this.marks = undefined;
    this.passedMarks = NO_MARKS;
    return marks;
  }

  takeRows(): Rows {
    if (this.records.length === 0) return NO_ROWS;
    const rows = this.vertex.stage.emits === 'results' ? this.resultRows() : this.derivedRows();
    this.records = [];
    this.extras = [];
    this.resultIndexes = [];
    return rows;
  }

  private resultRows(): Rows {
    const { records } = this;
    const times = this.stamps.slice(0, records.length);
    const stage = new Array<number>(records.length).fill(RESULTS + this.vertex.id);
    const details = [stage, Array.from(times), this.extras];
    return {
      records,
      index: new Float64Array(this.resultIndexes),
      details,
      times,
      watermarks: undefined,
      keys: undefined,
    };
  }

  private derivedRows(): Rows {
    const { records, source, parents, stamped } = this;
    const count = records.length;
    const expands = this.vertex.stage.emits === 'many';
    // With one record out for each record in, the columns are shared as they are.
    const same = !expands && count === source.records.length;
    const items = (column: readonly Key[]): readonly Key[] =>
      same ? column : pickItems(column, parents, count);
    const numbers = (column: Float64Array): Float64Array =>
      same ? column : pickNumbers(column, parents, count);

    const details = source.details.map(items);
    if (expands) details.push(this.extras);
    // New times make the old watermarks meaningless.
    const oldWatermarks = stamped === 'times' ? undefined : source.watermarks;
    return {
      records,
      index: numbers(source.index),
      details,
      times: stamped === 'times' ? this.stamps.slice(0, count) : source.times && numbers(source.times),
      watermarks:
        stamped === 'watermarks' ? this.stamps.slice(0, count) : oldWatermarks && numbers(oldWatermarks),
      keys: stamped === 'keys' ? this.extras : source.keys && items(source.keys),
    };
  }

  private grow(): void {
    const { parents, stamps } = this;
    this.parents = new Int32Array(parents.length * 2);
    this.parents.set(parents);
    this.stamps = new Float64Array(stamps.length * 2);
    this.stamps.set(stamps);
  }
}
