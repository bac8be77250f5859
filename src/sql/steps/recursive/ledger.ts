/**
 * Decides which rows are in which round, from what the base and the step derive. Rounds are settled in
 * order, and a round's rows derive only from those of the round before. So when a round's turn comes,
 * all that supports its rows is final, and a row that only a cycle supported has lost that support.
 */
import type { Key } from '../../../core/keys.js';
import type { KeyedValues } from '../../../state/keyed-values.js';
import type { Row } from '../../values/types.js';
import { Changes, type RowOrder } from '../ordered/changes.js';
import { Agenda } from './agenda.js';

export type Move = (row: Row, round: number, weight: number) => void;

export interface Ledger {
  /** Is told that a row has gained derivations in a round, or lost some. */
  derive(row: Row, round: number, weight: number): void;
  /** Settles the earliest round that needs it, and tells whether there was one. */
  settleRound(move: Move): boolean;
}

/** UNION ALL: a row is there once for each derivation. */
export function everyDerivation(order: RowOrder): Ledger {
  const agenda = new Agenda(() => new Changes());
  return {
    derive: (row, round, weight) => agenda.at(round).add(row, weight),
    settleRound(move) {
      const next = agenda.take();
      if (!next) return false;
      const { rows, weights } = next[1].net(order);
      for (let i = 0; i < rows.length; i++) move(rows[i], next[0], weights[i]);
      return true;
    },
  };
}

interface Placed {
  readonly row: Row;
  readonly round: number;
}

/** Of all rows that are not distinct from each other. */
export interface Account {
  /** The one that is in the result. */
  placed: Placed | undefined;
  /** In the order of rounds, and then of rows. */
  readonly supports: (Placed & { count: number })[];
}

/** UNION: a row is there once, in the first round that derives it. */
export class FirstDerivation implements Ledger {
  private readonly agenda = new Agenda((): Key[] => []);

  constructor(
    private readonly accounts: KeyedValues<Account>,
    private readonly keyOf: (row: Row) => Key,
    private readonly order: RowOrder,
  ) {}

  derive(row: Row, round: number, weight: number): void {
    const key = this.keyOf(row);
    const account = this.accounts.edit(key);
    if (!account) this.accounts.set(key, { placed: undefined, supports: [{ row, round, count: weight }] });
    else this.support(account, { row, round }, weight);
    if (!account?.placed || round <= account.placed.round) this.agenda.at(round).push(key);
  }

  settleRound(move: Move): boolean {
    const next = this.agenda.take();
    if (!next) return false;
    for (const key of next[1]) this.settleRow(key, next[0], move);
    return true;
  }

  private support({ supports }: Account, derived: Placed, weight: number): void {
    let at = 0;
    for (let high = supports.length; at < high; ) {
      const middle = (at + high) >>> 1;
      if (this.compare(supports[middle], derived) < 0) at = middle + 1;
      else high = middle;
    }
    const isNew = at === supports.length || this.compare(supports[at], derived) !== 0;
    if (isNew) supports.splice(at, 0, { row: derived.row, round: derived.round, count: weight });
    else if (supports[at].count === -weight) supports.splice(at, 1);
    else supports[at].count += weight;
  }

  private settleRow(key: Key, round: number, move: Move): void {
    const account = this.accounts.edit(key);
    if (!account) return;
    const { placed } = account;
    const first = account.supports.at(0);
    if (placed && first && this.compare(placed, first) === 0) return;
    const isDue = first !== undefined && first.round <= round;
    if (placed && (isDue || !first || placed.round <= round)) {
      move(placed.row, placed.round, -1);
      account.placed = undefined;
    }
    if (!first) this.accounts.delete(key);
    else if (!isDue) this.agenda.at(first.round).push(key);
    else {
      move(first.row, first.round, 1);
      account.placed = { row: first.row, round: first.round };
    }
  }

  private compare(a: Placed, b: Placed): number {
    return a.round - b.round || this.order(a.row, b.row);
  }
}
