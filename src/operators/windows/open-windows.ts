import type { Key } from '../../core/keys.js';
import { SortedLists } from '../../state/sorted-lists.js';
import type { Tuple } from '../aggregates.js';
import type { OperatorContext } from '../operator.js';
import type { Span } from './calendar.js';
import { firstOpenEnd, gridOf } from './grid.js';
import { sessionAt } from './sessions.js';
import type { Pane } from './trigger.js';
import type { GlobalWindow, HoppingWindows, SessionWindows, TumblingWindows } from './windows.js';

/** The kinds of window that can have a trigger. */
export type PanedWindows = TumblingWindows | HoppingWindows | SessionWindows | GlobalWindow;

/** One key's window. */
export interface OpenWindow extends Span {
  states: Tuple | null;
  /** The largest time among its records. */
  newest: number;
  /** The records that have come since its last row. */
  pending: number;
  /** When, by the clock, they are to be emitted, or `Infinity`. */
  dueAt: number;
  index: number;
  /** True once the watermark has reached its end. */
  isPast: boolean;
  /** The rows that its next one retracts. After sessions have merged, there may be several. */
  shown: { readonly pane: Pane }[];
}

/** A window that a record belongs in, and the open ones that it is made of. */
export interface Target extends Span {
  readonly parts: readonly OpenWindow[];
}

/** The open windows of each key, in order of their ends, and those that wait for the clock in order of that. */
export class OpenWindows {
  /** The windows for which a record is not late. */
  readonly targetsOf: (key: Key, time: number, watermark: number) => Target[];
  private readonly byEnd: SortedLists<OpenWindow>;
  private readonly byDelay: SortedLists<null>;

  constructor(windows: PanedWindows, latenessMs: number, context: OperatorContext) {
    this.byEnd = new SortedLists(context.store(1, 'windows'));
    this.byDelay = new SortedLists(context.store(1, 'delays'));
    if (windows.kind === 'session')
      this.targetsOf = (key, time) => [sessionAt(this.byEnd, key, time, windows.gapMs)];
    else if (windows.kind === 'globalWindow')
      this.targetsOf = (key) => [this.target(key, -Infinity, Infinity)];
    else {
      const grid = gridOf(windows);
      this.targetsOf = (key, time, watermark) => {
        const targets: Target[] = [];
        const lastEnd = grid.lastEndOf(time);
        for (
          let end = firstOpenEnd(grid, time, watermark, latenessMs);
          end <= lastEnd;
          end = grid.endAfter(end)
        )
          targets.push(this.target(key, grid.startOf(end), end));
        return targets;
      };
    }
  }

  /** The window counts as changed, so it may be changed in place. */
  edit(key: Key, end: number): OpenWindow {
    return this.byEnd.edit(key, end) as OpenWindow;
  }

  /** Puts `window` in the place of `parts`. */
  replace(key: Key, parts: readonly OpenWindow[], window: OpenWindow): void {
    this.byEnd.set(key, window.end, window);
    for (const part of parts) {
      if (part.end !== window.end) this.byEnd.delete(key, part.end);
      if (part.dueAt !== window.dueAt || part.end !== window.end) this.cancelDelay(key, part);
    }
    if (window.dueAt < Infinity) this.byDelay.set(key, [window.dueAt, window.end], null);
  }

  delete(key: Key, window: OpenWindow): void {
    this.byEnd.delete(key, window.end);
    this.cancelDelay(key, window);
  }

  cancelDelay(key: Key, window: OpenWindow): void {
    if (window.dueAt < Infinity) this.byDelay.delete(key, [window.dueAt, window.end]);
    window.dueAt = Infinity;
  }

  first(key: Key): OpenWindow | undefined {
    return this.byEnd.first(key)?.[1];
  }

  /** The first window from the end `from` on that is not past. */
  firstEarly(key: Key, from: number): OpenWindow | undefined {
    for (const [, window] of this.byEnd.ascending(key, from)) if (!window.isPast) return window;
    return undefined;
  }

  firstDelay(key: Key): readonly [dueAt: number, end: number] | undefined {
    return this.byDelay.first(key)?.[0] as readonly [number, number] | undefined;
  }

  private target(key: Key, start: number, end: number): Target {
    const window = this.byEnd.get(key, end);
    return { start, end, parts: window ? [window] : [] };
  }
}
