import type { Key } from '../../core/keys.js';
import { objectBuilder } from '../../core/object-builder.js';
import type { Aggregates, Tuple } from '../aggregates.js';
import { type KeyedLogic, keyedStage, type Scope } from '../keyed.js';
import type { OperatorContext, Output, Stage } from '../operator.js';
import type { Span } from './calendar.js';
import { States } from './states.js';

/** What one call of a windowed stream's `aggregate` asks for. */
export interface Aggregation {
  readonly aggregates: Aggregates;
  readonly isKeyed: boolean;
  /** The fields of a row, in order: `key`, `start` and `end` if it has them, and then the results. */
  readonly fields: readonly string[];
  readonly latenessMs: number;
}

/** Makes a row. `span` is left out for windows that have no bounds in time. */
export type RowBuilder = (key: Key, span: Span | undefined, results: readonly unknown[]) => object;

export function rowBuilder({ isKeyed, fields }: Aggregation): RowBuilder {
  const build = objectBuilder(fields);
  return (key, span, results) => {
    const values: unknown[] = isKeyed ? [key] : [];
    if (span) values.push(span.start, span.end);
    values.push(...results);
    return build(values);
  };
}

/** The time of a row whose window has no end: that of its newest record, unless the watermark has passed it. */
export function timeOfOpenRow(newest: number, scope: Scope<object>): number {
  return Math.max(newest, scope.lastWatermark);
}

/** The stage that runs a window's keyed logic on the values that `combine` has selected. */
export function windowStage(
  { aggregates, latenessMs }: Aggregation,
  create: (states: States, context: OperatorContext) => KeyedLogic<Tuple, object>,
): Stage {
  const stageOf = (states: (context: OperatorContext) => States): Stage =>
    keyedStage((context) => create(states(context), context), { holdMs: latenessMs });
  return {
    ...stageOf((context) => new States(aggregates, context)),
    create(context) {
      const states = new States(aggregates, context);
      const host = stageOf(() => states).create(context);
      const take = host.onRecord?.bind(host);
      return Object.assign(host, {
        save: () => states.save(),
        onRecord(values: never, out: Output<unknown>) {
          try {
            take?.(values, out);
          } catch (error) {
            out.reject(aggregates.recordOf(values), error);
          }
        },
      });
    },
  };
}
