import { copy } from '../core/copy.js';
import type { Entry, KeyedStore } from '../state/keyed-store.js';
import type { Aggregates, Tuple } from './aggregates.js';
import type { OperatorContext, Output } from './operator.js';

interface Journal {
  readonly before: Tuple;
  readonly added: { readonly values: Tuple; readonly time: number }[];
}

/** Takes what `combine` sends into the state of its key. Windows and tables share it. */
export class Accumulator {
  readonly store: KeyedStore<Tuple>;
  private readonly takesStates: boolean;
  /** For each entry touched in this batch, what is needed to undo a half-finished `add`. */
  private readonly journals: Map<Entry<Tuple>, Journal> | undefined;

  constructor(
    private readonly aggregates: Aggregates,
    context: OperatorContext,
  ) {
    this.store = context.store({ tuples: true });
    this.takesStates = aggregates.sendsStates(context);
    this.journals = aggregates.mayNeedUndo(context) ? new Map() : undefined;
  }

  take(slot: number, tuple: Tuple, out: Output<unknown>): void {
    const { aggregates, store, takesStates } = this;
    const { key } = out;
    const entry = store.edit(slot, key);
    try {
      if (!entry) store.add(slot, key, takesStates ? tuple : aggregates.start(tuple, out.time));
      else if (takesStates) aggregates.merge(entry.value, tuple);
      else if (this.journals) this.addOrUndo(this.journals, entry, tuple, out.time);
      else aggregates.add(entry.value, tuple, out.time);
    } catch (error) {
      out.reject(takesStates ? { key } : aggregates.recordOf(tuple), error);
    }
  }

  endBatch(): void {
    this.journals?.clear();
  }

  private addOrUndo(
    journals: Map<Entry<Tuple>, Journal>,
    entry: Entry<Tuple>,
    values: Tuple,
    time: number,
  ): void {
    const journal = journals.get(entry) ?? { before: entry.value.map(copy), added: [] };
    journals.set(entry, journal);
    try {
      this.aggregates.add(entry.value, values, time);
      journal.added.push({ values, time });
    } catch (error) {
      entry.value = journal.before;
      for (const earlier of journal.added) this.aggregates.add(entry.value, earlier.values, earlier.time);
      journals.delete(entry);
      throw error;
    }
  }
}
