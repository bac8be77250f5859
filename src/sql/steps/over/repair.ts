/**
 * Brings the results of a partition up to date around its changes.
 *
 *   start        from          changes           to          end
 *     |  context  |  look ahead   x  x  look back |  context  |
 *
 * The rows that can see a change are computed again, from a stretch that has all that they can see. If
 * a call is running, every later row sees it, and the stretch begins at a row that has a summary.
 */
import type { Key } from '../../../core/keys.js';
import type { Row } from '../../values/types.js';
import type { Changes } from '../ordered/changes.js';
import { Neighbourhood } from './neighbourhood.js';
import type { Entry, Partitions } from './partitions.js';
import { EVERYWHERE } from './reach.js';
import type { Summary, Window } from './window.js';

/** Every so many rows has a summary. */
const SUMMARY_SPACING = 16;
/** Changes that are no more rows apart than this share a stretch, which saves looking each one up. */
const SLACK_ROWS = 4;

interface Damage {
  readonly around: Neighbourhood;
  readonly from: number;
  readonly to: number;
  readonly end: number;
  /** The first change that it does not cover. */
  readonly next: number;
}

export class Repair {
  constructor(
    private readonly window: Window,
    private readonly partitions: Partitions,
  ) {}

  /** `changed` are the copies that have come or gone. `freed` is the summary of the rows that are no longer kept. */
  run(key: Key, changed: readonly Row[], freed: Summary, result: Changes): void {
    for (let next = 0; next < changed.length; ) {
      const damage = this.damageFrom(key, changed, next);
      if (damage.from < damage.to) this.recompute(key, damage, freed, result);
      next = damage.next;
    }
  }

  private damageFrom(key: Key, changed: readonly Row[], first: number): Damage {
    const { window } = this;
    const { order } = this.partitions;
    const around = new Neighbourhood(this.partitions, key, changed[first]);
    const from = 0 - window.extent(window.ahead, changed[first], (steps) => around.row(-1 - steps));
    const seenFrom = window.isRunning ? EVERYWHERE : window.back;
    let [place, to, end, next] = [0, 0, 0, first + 1];
    // Of the changes inside the stretch only the last can make it longer.
    for (let measured = first; measured < next; ) {
      measured = next;
      const change = changed[next - 1];
      for (let row = around.row(place); row && order(row, change) <= 0; ) row = around.row(++place);
      to = Math.max(to, place + window.extent(seenFrom, change, (steps) => around.row(place + steps)));
      const last = around.row(to - 1);
      end = Math.max(
        end,
        to + (last ? window.extent(window.ahead, last, (steps) => around.row(to + steps)) : 0),
      );
      const edge = around.row(end + SLACK_ROWS);
      while (next < changed.length && (!edge || order(changed[next], edge) <= 0)) next++;
    }
    return { around, from, to, end, next };
  }

  private recompute(key: Key, { around, from, to, end }: Damage, freed: Summary, result: Changes): void {
    const { window, partitions } = this;
    let start =
      from - window.extent(window.back, around.row(from) as Row, (steps) => around.row(from - 1 - steps));
    // Only the summaries before the first change still hold.
    const summaryAt = (index: number) => (index < 0 ? around.entry(index)?.summary : undefined);
    while (window.isRunning && !summaryAt(start) && around.row(start - 1)) start--;
    const rows: Row[] = [];
    for (let index = start; index < end; index++) rows.push(around.row(index) as Row);
    let summary = summaryAt(start) ?? freed;
    const resultOf = window.over(rows, summary);
    const edited: Row[] = [];
    const entries: Entry[] = [];
    for (let index = from, summarised = 0; index < to; index++) {
      const i = index - start;
      const entry = around.entry(index) as Entry;
      let kept = summaryAt(index);
      if (window.isRunning && index >= 0 && i > 0 && i % SUMMARY_SPACING === 0) {
        summary = window.summarise(summary, rows, summarised, i);
        [kept, summarised] = [summary, i];
      }
      const row = partitions.attempt(resultOf, i, rows[i], entry);
      const isSame = row ? endsWith(row, entry.outputs) : entry.outputs === null;
      if (isSame && kept === entry.summary) continue;
      edited.push(rows[i]);
      const outputs = row?.slice(window.width) ?? null;
      entries.push(kept ? { outputs, summary: kept } : { outputs });
      if (isSame) continue;
      partitions.retract(rows[i], entry, result);
      if (row) result.add(row, 1);
    }
    partitions.lists.merge(key, edited, (i) => entries[i]);
  }
}

function endsWith(row: Row, values: Row | null | undefined): boolean {
  return !!values && values.every((value, i) => Object.is(value, row[row.length - values.length + i]));
}
