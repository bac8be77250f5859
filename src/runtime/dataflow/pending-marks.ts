import { type Frontier, type Marks, NO_MARKS } from './batch.js';
import { coversMark } from './positions.js';

/** Watermarks that have arrived ahead of the rows before them. */
export class PendingMarks {
  private pending = NO_MARKS;

  constructor(private readonly hasSeveralInputs: boolean) {}

  add(marks: Marks, input: number): void {
    if (marks.after.length === 0) return;
    const { pending } = this;
    if (!this.hasSeveralInputs && pending.after.length === 0) {
      this.pending = marks;
      return;
    }
    const after = pending.after.concat(marks.after);
    const values = pending.values.concat(marks.values);
    const inputs = (pending.inputs ?? pending.after.map(() => input)).concat(marks.after.map(() => input));
    const order = Array.from(after.keys()).sort((a, b) => after[a] - after[b] || inputs[a] - inputs[b]);
    const sorted = (column: readonly number[]): number[] => order.map((i) => column[i]);
    this.pending = { after: sorted(after), values: sorted(values), inputs: sorted(inputs) };
  }

  /** Those whose turn has come, now that all rows up to `frontier` are there. */
  take(frontier: Frontier): Marks {
    const { pending } = this;
    const end = frontier.length === 0 ? -1 : pending.after.findIndex((after) => !coversMark(frontier, after));
    this.pending = end < 0 ? NO_MARKS : slice(pending, end, Infinity);
    return end < 0 ? pending : slice(pending, 0, end);
  }
}

function slice({ after, values, inputs }: Marks, start: number, end: number): Marks {
  return {
    after: after.slice(start, end),
    values: values.slice(start, end),
    inputs: inputs?.slice(start, end),
  };
}
