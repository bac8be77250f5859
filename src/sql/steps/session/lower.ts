import type { Key } from '../../../core/keys.js';
import type { Lowering } from '../../lowering/lowering.js';
import { type Bound, clocksOf, valueOfBound } from '../../plan/bound.js';
import type { Session } from '../../plan/plan.js';
import { columnsOf, positionOf } from '../../plan/shape.js';
import { DeltaBuilder, NOTHING } from '../delta.js';
import { Alarms } from '../ordered/alarms.js';
import { ByKey, Changes } from '../ordered/changes.js';
import { layoutOf } from '../ordered/layout.js';
import type { Delta, Step, StepContext, StepNode } from '../step.js';
import { SessionState } from './session-state.js';
import { Sessions } from './sessions.js';

/** Turns each partition's netted changes into those of the result. */
interface Labeller {
  apply(key: Key, changes: Changes): Changes;
  free?(watermark: number): void;
}

/** Gives each row with the start and the end of its session. */
export function lowerSession(plan: Session, { lower }: Lowering): StepNode {
  const columns = columnsOf(plan.input);
  const byTime = [{ column: plan.time, descending: false, nullsFirst: false }];
  const { keyOf, order } = layoutOf(columns, plan.partition, byTime);
  const labelledOrder = layoutOf(columnsOf(plan), [], byTime).order;
  const sessions = new Sessions(positionOf(plan.time, columns), plan.gap);
  const create = (context: StepContext): Step => {
    const pending = new ByKey(keyOf, () => new Changes());
    const labeller = context.runsOnce
      ? plainLabeller(sessions)
      : keptLabeller(new SessionState(sessions, order, labelledOrder, context), plan.bound, context);
    return {
      take(delta) {
        pending.add(withTimes(delta, sessions, context));
        return NOTHING;
      },
      *settle(clocks) {
        const out = new DeltaBuilder();
        for (const [key, changes] of pending.take()) {
          if (changes.net(order).rows.length === 0) continue;
          const { rows, weights } = labeller.apply(key, changes);
          for (let i = 0; i < rows.length; i++) {
            out.add(rows[i], weights[i]);
            if (out.isFull) yield* out.take();
          }
        }
        yield* out.take();
        if (plan.bound) labeller.free?.(valueOfBound(plan.bound, clocks));
      },
    };
  };
  const inputs = [lower(plan.input)];
  return { kind: 'operator', name: 'session', inputs, keyOf: [keyOf], clocks: clocksOf(plan.bound), create };
}

/** Leaves out the rows that have no time, and rejects those whose session could not end. */
function withTimes({ rows, weights }: Delta, sessions: Sessions, context: StepContext): Delta {
  const kept = new Changes();
  for (let i = 0; i < rows.length; i++) {
    if (rows[i][sessions.position] === null) continue;
    try {
      sessions.endOf(sessions.timeOf(rows[i]));
      kept.add(rows[i], weights[i]);
    } catch (error) {
      context.reject(rows[i], weights[i], error);
    }
  }
  return kept;
}

function plainLabeller(sessions: Sessions): Labeller {
  return {
    apply(_key, changes) {
      const result = new Changes();
      sessions.divide(changes, (row, weight) => result.add(row, weight));
      return result;
    },
  };
}

/** With a `bound`, each partition has an alarm at the end of its first session. */
function keptLabeller(state: SessionState, bound: Bound | undefined, context: StepContext): Labeller {
  if (!bound) return { apply: (key, changes) => state.apply(key, changes) };
  const alarms = new Alarms(context.store(0, 'alarms'));
  return {
    apply(key, changes) {
      const before = state.firstEnd(key);
      const result = state.apply(key, changes);
      alarms.move(key, before, state.firstEnd(key));
      return result;
    },
    free(watermark) {
      for (const key of alarms.due(watermark)) {
        state.free(key, watermark);
        alarms.move(key, undefined, state.firstEnd(key));
      }
    },
  };
}
