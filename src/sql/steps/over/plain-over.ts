import type { Row } from '../../values/types.js';
import { DeltaBuilder, NOTHING } from '../delta.js';
import { ByKey } from '../ordered/changes.js';
import type { Step, StepContext } from '../step.js';
import type { Window } from './window.js';

/** Each copy of a row by itself. */
class Copies {
  readonly rows: Row[] = [];

  add(row: Row, weight: number): void {
    for (let copy = 0; copy < weight; copy++) this.rows.push(row);
  }
}

/** For a query that is read once: sorts each partition, and goes through it. */
export function plainOver(window: Window, context: StepContext): Step {
  const partitions = new ByKey(window.layout.keyOf, () => new Copies());
  return {
    take(delta) {
      partitions.add(delta);
      return NOTHING;
    },
    *settle() {
      const out = new DeltaBuilder();
      for (const [, { rows }] of partitions.take()) {
        const resultOf = window.over(rows.sort(window.layout.order), window.blank);
        for (let i = 0; i < rows.length; i++) {
          try {
            out.add(resultOf(i), 1);
          } catch (error) {
            context.reject(rows[i], 1, error);
          }
          if (out.isFull) yield* out.take();
        }
      }
      yield* out.take();
    },
  };
}
