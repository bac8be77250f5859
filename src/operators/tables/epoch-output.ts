import type { Key } from '../../core/keys.js';
import type { Output } from '../operator.js';
import { type TableChange, toRow } from './change.js';

/** How a stage that emits `'freely'` emits at the end of an epoch. It may yield after each call. */
export class EpochOutput<Out = TableChange> {
  private count = 0;

  constructor(private readonly out: Output<Out>) {}

  emit(record: Out, key?: Key): void {
    this.begin();
    emitNow(this.out, record, key);
  }

  /**
   * Emits the row that `make` gives. If that throws and is skipped, the key is left with no row,
   * because the one that it had is out of date.
   */
  emitRow(this: EpochOutput, key: Key, blamed: unknown, make: () => unknown): void {
    let change: TableChange = { deleted: key };
    this.begin();
    try {
      change = { at: key, row: toRow(make()) };
    } catch (error) {
      this.out.reject(blamed, error);
    }
    emitNow(this.out, change);
  }

  /** The order of a table's changes is not promised, so they are numbered, not sorted by key. */
  private begin(): void {
    this.out.beginTimer(this.out.block.time, this.count++, 'watermark');
  }
}

/** Emits with the barrier's time. What answers a record comes before all that any copy emits at the end. */
export function emitNow<Out>(out: Output<Out>, record: Out, key?: Key): void {
  out.emitFreely(record, out.block.time, -Infinity, key);
}
