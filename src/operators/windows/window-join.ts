/** A join in windows has three stages, so that a window's pairs, which may be very many, are never all in memory. */
import type { Key } from '../../core/keys.js';
import { SortedLists } from '../../state/sorted-lists.js';
import { isOuter, type JoinType } from '../interval-join.js';
import type { KeyedLogic, Scope } from '../keyed.js';
import type { Operator, OperatorContext } from '../operator.js';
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

/** The records of one key in a window that has closed. */
interface Closed {
  readonly span: Span;
  readonly lefts: readonly unknown[];
  readonly rights: readonly unknown[];
}

interface Pair {
  readonly left: unknown;
  readonly right: unknown;
  readonly span: Span;
}

/**
 * When a window closes, emits the records of both sides in it. A record is kept once, however
 * many windows it is in. Of windows that overlap only a record's first is listed, and each lists the next.
 */
export function windowJoin(
  { windows, latenessMs, type }: WindowJoinSettings,
  context: OperatorContext,
): KeyedLogic<unknown, Closed> {
  const sides = ['left', 'right'].map((name) => new SortedLists<Held[]>(context.store(1, name)));
  const open = new SortedLists<Span>(context.store(1, 'windows'));
  const grid = windows.kind === 'session' ? undefined : gridOf(windows);
  const gapMs = windows.kind === 'session' ? windows.gapMs : 0;
  const shortfallOf = shortfallFor(windows, latenessMs);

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

  function closeFirst(key: Key): Closed {
    const [, span] = open.first(key) as readonly [number, Span];
    open.delete(key, span.end);
    const [lefts, rights] = sides.map((side) => take(side, key, span));
    if (lefts.length === 0 && isOuter(type, 1)) lefts.push(undefined);
    else if (rights.length === 0 && isOuter(type, 0)) rights.push(undefined);
    return { span, lefts, rights };
  }

  function setAlarm(scope: Scope<Closed>): void {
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

    onAlarm(scope) {
      const closed = closeFirst(scope.key);
      setAlarm(scope);
      if (closed.lefts.length > 0 && closed.rights.length > 0) scope.emit(closed, timeOfRow(closed.span.end));
    },
  };
}

/** Pairs each left record of a window with each right one, only as fast as the pairs can be passed on. */
export function pairUp(): Operator<Closed, Pair> {
  return {
    *expand({ span, lefts, rights }) {
      for (const left of lefts) for (const right of rights) yield { left, right, span };
    },
  };
}

/** Calls `combine` on each pair. One on which it throws is skipped alone. */
export function combinePairs<Out>(
  combine: (left: unknown, right: unknown, window: Span) => Out,
): Operator<Pair, Out> {
  return {
    onRecord({ left, right, span }, out) {
      try {
        out.emit(synchronous(combine(left, right, { ...span })));
      } catch (error) {
        out.reject({ left, right }, error);
      }
    },
  };
}
