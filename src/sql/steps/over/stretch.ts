import type { Row } from '../../values/types.js';
import type { RowOrder } from '../ordered/changes.js';

/** Rows divided into runs of neighbours that belong together. */
export class Runs {
  /** For each row, the number of its run. */
  readonly numbers: number[] = [];
  private readonly starts: number[] = [];

  constructor(rows: readonly Row[], areTogether: (a: Row, b: Row) => boolean) {
    for (let i = 0; i < rows.length; i++) {
      if (i === 0 || !areTogether(rows[i - 1], rows[i])) this.starts.push(i);
      this.numbers.push(this.starts.length - 1);
    }
  }

  /** Where the run begins that is `shift` runs after that of row `i`. With a shift of 1, that is where its own ends. */
  startOf(i: number, shift = 0): number {
    const run = this.numbers[i] + shift;
    return run <= 0 ? 0 : run < this.starts.length ? this.starts[run] : this.numbers.length;
  }
}

/** Neighbouring rows of one partition, in order, with each copy of a row by itself. */
export class Stretch {
  private peerRuns: Runs | undefined;

  constructor(
    readonly rows: readonly Row[],
    private readonly order: RowOrder,
  ) {}

  get peers(): Runs {
    this.peerRuns ??= new Runs(this.rows, (a, b) => this.order(a, b) === 0);
    return this.peerRuns;
  }
}
