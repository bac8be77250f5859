import { setImmediate as nextTurn } from 'node:timers/promises';
import { SqlError } from '../errors.js';
import { MAX_RESULT_ROWS } from '../limits.js';
import { checkMemory } from '../memory.js';
import type { Progress } from '../steps/circuit.js';
import type { Delta } from '../steps/step.js';
import type { Row } from '../values/types.js';

/** How long a query keeps the calling thread before others have a turn. */
const SLICE_MS = 10;

export type PassRows = (rows: readonly Row[]) => Promise<void> | undefined;

/** Runs the work of a query that is read once, and gathers its rows, or passes them on. */
export class Results {
  readonly rows: Row[] = [];
  private count = 0;
  private sliceEnd = performance.now() + SLICE_MS;

  constructor(
    readonly wanted: number,
    /** The rows that are still to be passed over before those. */
    private skipped: number,
    private readonly signal: AbortSignal,
    private readonly pass: PassRows | undefined,
  ) {}

  get isFull(): boolean {
    return this.count >= this.wanted;
  }

  /** Resolves to false once it has all the rows that are wanted. */
  async take(progress: Progress): Promise<boolean> {
    for (const delta of progress) {
      if (delta) this.add(delta);
      if (this.pass && this.rows.length > 0) await this.pass(this.rows.splice(0));
      if (this.isFull) return false;
      if (performance.now() < this.sliceEnd) continue;
      await nextTurn();
      this.signal.throwIfAborted();
      checkMemory();
      this.sliceEnd = performance.now() + SLICE_MS;
    }
    return true;
  }

  private add({ rows, weights }: Delta): void {
    for (let i = 0; i < rows.length; i++) {
      if (weights[i] < 0) throw new Error('a query that is read once has taken a row away');
      const passed = Math.min(weights[i], this.skipped);
      this.skipped -= passed;
      const copies = Math.min(weights[i] - passed, this.wanted - this.count);
      if (this.rows.length + copies > MAX_RESULT_ROWS) throw tooManyRows();
      for (let n = 0; n < copies; n++) this.rows.push(rows[i]);
      this.count += copies;
    }
  }
}

export function tooManyRows(): SqlError {
  const reason = `a result may have at most ${MAX_RESULT_ROWS.toLocaleString('en')} rows`;
  return new SqlError('program_limit_exceeded', reason, { hint: 'Add a LIMIT, or write it to a sink.' });
}
