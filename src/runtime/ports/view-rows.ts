import type { Key } from '../../core/keys.js';
import { HeapStore } from '../../state/heap-store.js';
import type { OpenStore, StoreEngine } from '../../state/keyed-store.js';

export interface Row {
  readonly key: Key;
}

/** A view can be read after its job has ended, so its store is closed only when nothing refers to it. */
const abandoned = new FinalizationRegistry<StoreEngine<Row>>((store) => store.close());

/** The rows of a view, in the same kind of store as the job's state. Readers share them, so they are frozen. */
export class ViewRows {
  private readonly store: StoreEngine<Row>;

  constructor(openStore: OpenStore | undefined) {
    this.store = openStore?.<Row>(1) ?? new HeapStore(1);
    if (openStore) abandoned.register(this, this.store);
  }

  get size(): number {
    return this.store.size;
  }

  get(key: Key): Row | undefined {
    const slot = this.store.slot(0);
    const entry = slot.find(key);
    const row = entry < 0 ? undefined : Object.freeze(slot.values[entry]);
    this.store.release();
    return row;
  }

  set(row: Row): void {
    const slot = this.store.slot(0);
    const entry = slot.edit(row.key);
    Object.freeze(row);
    if (entry < 0) slot.add(row.key, [row]);
    else slot.values[entry] = row;
  }

  delete(key: Key): void {
    this.store.slot(0).delete(key);
  }

  all(): Row[] {
    const rows: Row[] = [];
    for (const { values, entries } of this.store.entries()) {
      for (const entry of entries) rows.push(Object.freeze(values[entry]));
    }
    return rows;
  }

  /** After each batch of changes. */
  release(): void {
    this.store.markSaved();
    this.store.release();
  }
}
