import type { Key } from '../../core/keys.js';
import { SortedLists } from '../../state/sorted-lists.js';
import { isOuter, type JoinType } from '../interval-join.js';
import type { KeyedLogic, Scope } from '../keyed.js';
import type { OperatorContext } from '../operator.js';
import { synchronous } from '../synchronous.js';
import type { Span } from './calendar.js';
import { firstOpenEnd, gridOf, timeOfRow } from './grid.js';
import { shortfallFor } from './late.js';
import { sessionAt } from './sessions.js';
import type { HoppingWindows, SessionWindows, TumblingWindows } from './windows.js';

/** The kinds of window that a join can have. */
export type JoinWindows = TumblingWindows | HoppingWindows | SessionWindows;

export interface WindowJoinSettings {
  readonly windows: JoinWindows;
  readonly latenessMs: number;
  readonly type: JoinType;
}

/** A record, and the end of the first window for which it was not late. */
interface Held {
  readonly record: unknown;
  readonly firstEnd: number;
}

/** A window whose pairs are being emitted. */
interface Closing {
  readonly span: Span;
  readonly lefts: readonly unknown[];
  readonly rights: readonly unknown[];
  done: number;
}

/**
 * When a window closes, pairs each left record in it with each right one. A record is kept once, however
 * many windows it is in. Of windows that overlap only a record's first is listed, and each lists the next.
 */
export function windowJoin<Out>(
  combine: (left: unknown, right: unknown, window: Span) => Out,
  { windows, latenessMs, type }: WindowJoinSettings,
  context: OperatorContext,
): KeyedLogic<unknown, Out> {
  const sides = ['left', 'right'].map((name) => new SortedLists<Held[]>(context.store(1, name)));
  const open = new SortedLists<Span>(context.store(1, 'windows'));
  const grid = windows.kind === 'session' ? undefined : gridOf(windows);
  const gapMs = windows.kind === 'session' ? windows.gapMs : 0;
  const shortfallOf = shortfallFor(windows, latenessMs);
  let closing: Closing | undefined;

  function list(key: Key, start: number, end: number): void {
    if (open.get(key, end)?.start !== start) open.set(key, end, { start, end });
  }

  /** Gives the records of one side in a window, and lets go of those that are in no later one. */
  function take(side: SortedLists<Held[]>, key: Key, { start, end }: Span): unknown[] {
    const records: unknown[] = [];
    const spent: Key[] = [];
    let isNeededAgain = false;
    for (const [time, moment] of side.ascending(key, start)) {
      if ((time as number) >= end) break;
      for (const { record, firstEnd } of moment) if (firstEnd <= end) records.push(record);
      if (grid && grid.lastEndOf(time as number) > end) isNeededAgain = true;
      else spent.push(time);
    }
    for (const time of spent) side.delete(key, time);
    if (grid && isNeededAgain) list(key, grid.startOf(grid.endAfter(end)), grid.endAfter(end));
    return records;
  }

  function closeFirst(key: Key): Closing {
    const [, span] = open.first(key) as readonly [number, Span];
    open.delete(key, span.end);
    const [lefts, rights] = sides.map((side) => take(side, key, span));
    if (lefts.length === 0 && isOuter(type, 1)) lefts.push(undefined);
    else if (rights.length === 0 && isOuter(type, 0)) rights.push(undefined);
    return { span, lefts, rights, done: 0 };
  }

  function setAlarm(scope: Scope<Out>): void {
    scope.setAlarm((open.first(scope.key)?.[1].end ?? Infinity) + latenessMs);
  }

  return {
    onRecord(record, scope) {
      const { key, time, recordWatermark } = scope;
      const shortfallMs = shortfallOf(time, recordWatermark);
      if (shortfallMs > 0) return scope.countLate(shortfallMs);
      const firstEnd = grid ? firstOpenEnd(grid, time, recordWatermark, latenessMs) : time;
      if (!grid) {
        const { start, end, parts } = sessionAt(open, key, time, gapMs);
        list(key, start, end);
        for (const part of parts) if (part.end !== end) open.delete(key, part.end);
      } else if (firstEnd <= grid.lastEndOf(time)) list(key, grid.startOf(firstEnd), firstEnd);
      else return;

      const side = sides[scope.input];
      const moment = side.edit(key, time);
      if (moment) moment.push({ record, firstEnd });
      else side.set(key, time, [{ record, firstEnd }]);
      setAlarm(scope);
    },

    /** Emits one pair, so that what throws is skipped alone, and rings again at once for the next. */
    onAlarm(scope) {
      closing ??= closeFirst(scope.key);
      const { span, lefts, rights } = closing;
      const pair = closing.done++;
      const pairs = lefts.length * rights.length;
      if (closing.done < pairs) scope.setAlarm(scope.time);
      else {
        closing = undefined;
        setAlarm(scope);
      }
      if (pairs === 0) return;
      const [left, right] = [lefts[Math.floor(pair / rights.length)], rights[pair % rights.length]];
      scope.blame({ left, right });
      scope.emit(synchronous(combine(left, right, { ...span })), timeOfRow(span.end));
    },
  };
}
