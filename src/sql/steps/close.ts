/** EMIT ON WINDOW CLOSE: holds the net rows, and gives each once, when no change can take it back. */
import type { KeyedStore } from '../../state/keyed-store.js';
import type { Lowering } from '../lowering/lowering.js';
import { type Bound, clocksOf, valueOfBound } from '../plan/bound.js';
import type { Close } from '../plan/plan.js';
import { columnsOf, positionOf } from '../plan/shape.js';
import type { Row } from '../values/types.js';
import { DeltaBuilder, NOTHING } from './delta.js';
import { momentOf } from './ordered/alarms.js';
import type { Step, StepNode } from './step.js';

export function lowerClose({ input, expiry }: Close, { lower }: Lowering): StepNode {
  const position = positionOf(expiry.column, columnsOf(input));
  return {
    kind: 'operator',
    name: 'close',
    inputs: [lower(input)],
    keyOf: [(row) => row],
    clocks: clocksOf(expiry.bound),
    create: (context) => holdRows(context.store(1, 'held'), position, expiry.bound),
  };
}

/** An entry's slot is the row's time, its key is the row, and its value is the weight. */
function holdRows(held: KeyedStore<number>, position: number, bound: Bound): Step {
  return {
    take({ rows, weights }) {
      for (let i = 0; i < rows.length; i++) {
        const slot = held.slot(momentOf(rows[i][position]));
        const entry = slot.edit(rows[i]);
        if (entry < 0) slot.add(rows[i], [weights[i]]);
        else if (slot.values[entry] === -weights[i]) slot.delete(rows[i]);
        else slot.values[entry] += weights[i];
      }
      return NOTHING;
    },
    *settle(clocks) {
      const watermark = valueOfBound(bound, clocks);
      const out = new DeltaBuilder();
      while (held.firstSlot() < watermark) {
        for (const { keys, values, entries } of held.takeFirstSlot()) {
          for (const entry of entries) {
            out.add(keys[entry] as Row, values[entry]);
            if (out.isFull) yield* out.take();
          }
          held.release();
        }
      }
      yield* out.take();
    },
  };
}
