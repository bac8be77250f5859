import type { KeyedStore } from '../../../state/keyed-store.js';
import { KeyedValues } from '../../../state/keyed-values.js';
import { SortedLists } from '../../../state/sorted-lists.js';
import { SqlError } from '../../errors.js';
import type { Row } from '../../values/types.js';
import type { RowOrder } from '../ordered/changes.js';
import type { Move } from './ledger.js';

export interface RecursionLimits {
  readonly rounds: number;
  readonly rows: number;
}

/** A row counts once more for each so many characters of its text, as a runaway often builds ever longer paths. */
const CHARACTERS_PER_ROW = 100;

type Held = readonly [round: number, row: Row];

/**
 * Stops a recursion that runs away. A row that is past a limit is held back, so nothing derives from it.
 * It is forgotten if it is taken away, and let through if others make room.
 */
export class Gate {
  private readonly held: SortedLists<number, Held>;
  private readonly sizes: KeyedValues<number>;
  private size = 0;
  private holdsAny = false;
  private newlyHeld: Held[] = [];

  constructor(
    private readonly limits: RecursionLimits,
    order: RowOrder,
    stores: { readonly held: KeyedStore<unknown>; readonly size: KeyedStore<number> },
    private readonly pass: Move,
  ) {
    this.held = new SortedLists(stores.held, (a: Held, b: Held) => a[0] - b[0] || order(a[1], b[1]));
    this.sizes = new KeyedValues(stores.size);
  }

  /** Comes before an epoch's first `move`. */
  open(): void {
    this.size = this.sizes.get(null) ?? 0;
    this.holdsAny = this.held.first(null) !== undefined;
  }

  readonly move: Move = (row, round, weight) => {
    const held = this.holdsAny ? (this.held.get(null, [round, row]) ?? 0) : 0;
    const passed =
      weight < 0 ? Math.min(0, held + weight) : held === 0 && this.fits(row, round, weight) ? weight : 0;
    if (passed !== 0) this.admit(row, round, passed);
    if (passed === weight) return;
    if (held + weight <= 0) this.held.delete(null, [round, row]);
    else this.held.set(null, [round, row], held + weight);
    if (weight > 0) this.newlyHeld.push([round, row]);
    this.holdsAny = true;
  };

  /** Lets through those rows of the earliest round that fit now, and tells whether there were any. */
  retry(): boolean {
    const earliest = this.holdsAny ? this.held.first(null)?.[0][0] : undefined;
    for (let hasPassed = false; ; hasPassed = true) {
      const first = earliest === undefined ? undefined : this.held.first(null);
      if (!first) return hasPassed;
      const [[round, row], weight] = first;
      if (round !== earliest || !this.fits(row, round, weight)) return hasPassed;
      this.held.delete(null, first[0]);
      this.admit(row, round, weight);
    }
  }

  /** One of the rows that have been held back since this was last asked, if any still is, and why. */
  takeRefusal(): { readonly row: Row; readonly error: SqlError } | undefined {
    const refused = this.newlyHeld.find((each) => this.held.get(null, each));
    this.newlyHeld = [];
    if (!refused) return undefined;
    const { rounds, rows } = this.limits;
    const limit =
      refused[0] > rounds ? `${rounds.toLocaleString('en')} rounds` : `${rows.toLocaleString('en')} rows`;
    const hint = 'If its data has a cycle, use UNION in place of UNION ALL, or add a condition that ends it.';
    const reason = `WITH RECURSIVE did not end within its limit of ${limit}`;
    return { row: refused[1], error: new SqlError('program_limit_exceeded', reason, { hint }) };
  }

  /** Comes after an epoch's last `move`. */
  close(): void {
    if (this.size === 0) this.sizes.delete(null);
    else this.sizes.set(null, this.size);
  }

  private fits(row: Row, round: number, weight: number): boolean {
    return round <= this.limits.rounds && this.size + sizeOf(row) * weight <= this.limits.rows;
  }

  private admit(row: Row, round: number, weight: number): void {
    this.size += sizeOf(row) * weight;
    this.pass(row, round, weight);
  }
}

function sizeOf(row: Row): number {
  let characters = 0;
  for (const value of row) if (typeof value === 'string') characters += value.length;
  return 1 + Math.floor(characters / CHARACTERS_PER_ROW);
}
