import type { Top } from '../../plan/plan.js';
import { DeltaBuilder, NOTHING } from '../delta.js';
import { ByKey } from '../ordered/changes.js';
import type { Layout } from '../ordered/layout.js';
import type { Step } from '../step.js';
import { Candidates } from './candidates.js';

/** For a query that is read once. */
export function plainTop({ offset, limit, withTies }: Top, layout: Layout): Step {
  const partitions = new ByKey(layout.keyOf, () => new Candidates(layout, offset + limit, withTies));
  return {
    take(delta) {
      partitions.add(delta);
      return NOTHING;
    },
    *settle() {
      const out = new DeltaBuilder();
      const end = withTies ? Infinity : offset + limit;
      for (const [, candidates] of partitions.take()) {
        const { rows, weights } = candidates.cutBack();
        for (let i = 0, before = 0; i < rows.length; before += weights[i++]) {
          out.add(rows[i], Math.max(0, Math.min(before + weights[i], end) - Math.max(before, offset)));
          if (out.isFull) yield* out.take();
        }
      }
      yield* out.take();
    },
  };
}
