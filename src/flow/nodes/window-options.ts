/** The arguments of `window`, and which of them go together. */
import { type Duration, toMs } from '../../core/duration.js';
import { MillraceError } from '../../core/errors.js';
import {
  anInteger,
  anObject,
  anObjectOf,
  check,
  checkOptions,
  oneOf,
  type Rule,
} from '../../core/options.js';
import {
  type Mode,
  settingsOf,
  type Trigger,
  type TriggerSettings,
} from '../../operators/windows/trigger.js';
import { checkWindows, type Windows, windowsOf } from '../../operators/windows/windows.js';
import type { OperatorOptions } from '../../plan/plan.js';
import { operatorRules } from '../graph-builder.js';
import { aFiniteDuration } from './options.js';

/** The last argument of `window`. */
export interface WindowOptions extends OperatorOptions {
  /** How long a window stays open after the watermark has reached its end. Default: 0. */
  readonly allowedLateness?: Duration;
  /** When a window gives rows, which then have a `pane`. Default: one row, when it closes. */
  readonly trigger?: Trigger;
  /** What each row of a window with a `trigger` holds. Default: `'accumulating'`. */
  readonly mode?: Mode;
}

/** One call of `window`, not yet checked. */
export interface WindowCall {
  readonly windows: Windows;
  readonly isKeyed: boolean;
  readonly given: WindowOptions | undefined;
}

/** What one call of `window` asks for. */
export interface Windowing {
  readonly windows: Windows;
  readonly isKeyed: boolean;
  readonly latenessMs: number;
  readonly trigger: TriggerSettings | undefined;
  readonly options: OperatorOptions;
}

const aWindow = windowsOf(
  "a window such as tumbling('1m')",
  'tumbling',
  'hopping',
  'session',
  'trailing',
  'countWindow',
  'globalWindow',
);

const aFiring: Rule = {
  expected: 'either { count } or { delay }',
  accepts: (value) =>
    anObject.accepts(value) &&
    Object.values(value as object).filter((each) => each !== undefined).length === 1,
  fields: { count: anInteger(1), delay: aFiniteDuration },
};

const rules = {
  allowedLateness: aFiniteDuration,
  trigger: anObjectOf({ early: aFiring, late: aFiring, every: aFiring }),
  mode: oneOf('accumulating', 'discarding', 'retracting'),
};

/** Checks the arguments of `window`. */
export function toWindowing(where: string, { windows, isKeyed, given }: WindowCall): Windowing {
  check(where, 'its first argument', windows, aWindow);
  checkWindows(where, windows);
  checkOptions(where, given, { ...rules, ...operatorRules });
  const { allowedLateness = 0, trigger, mode, ...options } = given ?? {};
  const latenessMs = toMs(allowedLateness);
  const { kind } = windows;
  const refuse = (problem: string): never => {
    throw new MillraceError('INVALID_OPTION', `${where}: ${problem}`);
  };
  if (mode && !trigger) refuse('mode needs a trigger; without one, a window gives only one row');
  if (trigger?.every && (trigger.early || trigger.late))
    refuse('trigger must be either { early, late } or { every }');
  if (trigger && (kind === 'trailing' || kind === 'countWindow'))
    refuse(`${kind} takes no trigger, because its records decide when it gives a row`);
  if (latenessMs > 0 && (kind === 'countWindow' || kind === 'globalWindow'))
    refuse(`${kind} takes no allowedLateness, because no record is late for it`);
  if (trigger?.late && kind === 'globalWindow')
    refuse('trigger.late would never fire, because no record is late for globalWindow; use trigger.every');
  if (trigger?.late && latenessMs === 0)
    refuse(
      "trigger.late would never fire, because the window closes at its end; add an allowedLateness such as '1m', or leave trigger.late out",
    );
  return {
    windows,
    isKeyed,
    latenessMs,
    trigger: trigger && settingsOf(trigger, mode ?? 'accumulating'),
    options,
  };
}
