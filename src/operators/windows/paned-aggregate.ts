/**
 * Windows that each keep their own books: sessions, the global window, and any with a trigger.
 *
 *   watermark ─────────────── end ─────────────── end + lateness ──▶
 *   rows        early …     on-time    late …     late, if any record has had no row
 *
 * Without a trigger there is only the last of these. Every row is emitted by an alarm, one at a time,
 * so that a result that throws is skipped alone.
 */
import type { Key } from '../../core/keys.js';
import type { Tuple } from '../aggregates.js';
import { END_OF_TIME, type KeyedLogic, type Scope } from '../keyed.js';
import type { OperatorContext } from '../operator.js';
import { timeOfRow } from './grid.js';
import { type OpenWindow, OpenWindows, type PanedWindows, type Target } from './open-windows.js';
import { type Aggregation, type RowBuilder, rowBuilder, timeOfOpenRow } from './rows.js';
import type { States } from './states.js';
import type { Pane, TriggerSettings } from './trigger.js';

export class PanedAggregate implements KeyedLogic<Tuple, object> {
  private readonly open: OpenWindows;
  private readonly rowOf: RowBuilder;
  private readonly latenessMs: number;
  /** The ends of the windows whose panes the record in hand has filled. */
  private readonly full: number[] = [];

  constructor(
    aggregation: Aggregation,
    windows: PanedWindows,
    private readonly trigger: TriggerSettings | undefined,
    private readonly states: States,
    context: OperatorContext,
  ) {
    this.latenessMs = aggregation.latenessMs;
    this.open = new OpenWindows(windows, this.latenessMs, context);
    this.rowOf = rowBuilder(aggregation);
  }

  onRecord(values: Tuple, scope: Scope<object>): void {
    const { key, time } = scope;
    const targets = this.open.targetsOf(key, time, scope.recordWatermark);
    // Nothing else is changed until no aggregator can throw.
    const states = targets.map(({ parts }) => this.states.add(this.statesOf(key, parts), values, time));
    for (const [i, target] of targets.entries()) {
      const window = this.joined(target, states[i], scope);
      const { count = Infinity, delayMs = Infinity } = this.trigger?.[window.isPast ? 'late' : 'early'] ?? {};
      window.dueAt = Math.min(window.dueAt, scope.clock + delayMs);
      this.open.replace(key, target.parts, window);
      if (window.pending >= count) this.full.push(window.end);
    }
    this.setAlarm(scope, scope.watermark);
    this.setClockAlarm(scope);
  }

  onAlarm(scope: Scope<object>): void {
    const { open, trigger } = this;
    const { key, time } = scope;
    const fullEnd = this.full.shift();
    if (fullEnd !== undefined) {
      this.setAlarm(scope, scope.watermark);
      this.fire(open.edit(key, fullEnd), scope);
      return;
    }
    const first = open.first(key) as OpenWindow;
    const closes = this.closingOf(first) <= time;
    const window = open.edit(key, (closes ? first : (open.firstEarly(key, time) as OpenWindow)).end);
    const isOnTime = !window.isPast;
    window.isPast = true;
    if (closes) open.delete(key, window);
    this.setAlarm(scope, time);
    if (window.pending > 0 || (isOnTime && trigger?.isAlwaysOnTime))
      this.fire(window, scope, isOnTime ? 'on-time' : 'late');
  }

  onClockAlarm(scope: Scope<object>): void {
    const [, end] = this.open.firstDelay(scope.key) as readonly [number, number];
    this.fire(this.open.edit(scope.key, end), scope);
  }

  private statesOf(key: Key, parts: readonly OpenWindow[]): Tuple | null {
    let merged: Tuple | null = null;
    for (const { end } of parts) {
      const { states } = this.open.edit(key, end);
      if (states) merged = merged ? this.states.merge(merged, states) : this.states.draft(states);
    }
    return merged;
  }

  /** The target with the record in hand. If its bounds are new, it is a new window, whose rows count from 0. */
  private joined({ start, end, parts }: Target, states: Tuple, scope: Scope<object>): OpenWindow {
    const same = parts.find((part) => part.start === start && part.end === end);
    const window: OpenWindow = {
      start,
      end,
      states,
      newest: scope.time,
      pending: 1,
      dueAt: Infinity,
      index: same?.index ?? 0,
      isPast: same?.isPast ?? end <= Math.min(scope.watermark, END_OF_TIME),
      shown: [],
    };
    for (const part of parts) {
      window.newest = Math.max(window.newest, part.newest);
      window.pending += part.pending;
      window.dueAt = Math.min(window.dueAt, part.dueAt);
      for (const row of part.shown) window.shown.push(row);
    }
    return window;
  }

  private closingOf({ end }: OpenWindow): number {
    return Math.min(end + this.latenessMs, END_OF_TIME);
  }

  /** No window that ends before `now` is still waiting for its on-time row. */
  private setAlarm(scope: Scope<object>, now: number): void {
    const first = this.open.first(scope.key);
    const early = this.trigger && this.latenessMs > 0 ? this.open.firstEarly(scope.key, now) : undefined;
    const next = Math.min(first ? this.closingOf(first) : Infinity, early?.end ?? Infinity);
    scope.setAlarm(this.full.length > 0 ? -Infinity : next);
  }

  private setClockAlarm(scope: Scope<object>): void {
    if (this.trigger) scope.setClockAlarm(this.open.firstDelay(scope.key)?.[0] ?? Infinity);
  }

  private fire(
    window: OpenWindow,
    scope: Scope<object>,
    timing: Pane['timing'] = window.isPast ? 'late' : 'early',
  ): void {
    const { key } = scope;
    const { start, end, states } = window;
    const mode = this.trigger?.mode;
    const pane: Pane = { timing, index: window.index++, retract: false };
    window.pending = 0;
    if (mode === 'discarding') window.states = null;
    this.open.cancelDelay(key, window);
    this.setClockAlarm(scope);

    const span = end < Infinity ? { start, end } : undefined;
    // A retraction has this time too: the watermark may have passed that of a session which has grown since.
    const time = span ? timeOfRow(end) : timeOfOpenRow(window.newest, scope);
    scope.blame({ key, ...span });
    const plain = this.rowOf(key, span, this.states.results(states));
    if (!mode) {
      scope.emit(plain, time);
      return;
    }
    const row = Object.assign(plain, { pane });
    for (const old of window.shown) scope.emit({ ...old, pane: { ...old.pane, retract: true } }, time);
    if (mode === 'retracting') window.shown = [row];
    scope.emit(row, time);
  }
}
