// A job that keeps a total for each account, and fails if a visit finds the wrong one. It is sent ranges
// of visits and gives no rows, so that neither the calling thread nor a log of output is measured.
import assert from 'node:assert/strict';
import { getHeapStatistics } from 'node:v8';
import { pipeline } from 'millrace';
import { visitsIn } from './visits.js';

const RANGE_VISITS = 1000;

const counting = pipeline(import.meta.url, (flow, { keys, maxHeapMiB }) => {
  // Every thread runs the builder, so this checks the workers too.
  const heapMiB = getHeapStatistics().heap_size_limit / 2 ** 20;
  assert.ok(heapMiB <= maxHeapMiB, `the heap may grow to ${heapMiB} MiB; set --max-old-space-size`);

  const ranges = flow.input();
  const nothing = ranges
    .flatMap((range) => visitsIn(range, keys))
    .keyBy((visit) => visit.account)
    .scan(() => 0, addFee, { name: 'totals' })
    .filter(() => false);
  return { ranges, nothing: nothing.live() };
});

function addFee(total, { account, fee, paid }) {
  if (total !== paid) throw new Error(`${account} has paid ${paid}, but its state says ${total}`);
  return total + fee;
}

/** Starts on two threads. `from` is the number of visits that the `stateDir` has had. */
export async function startCounter({ keys, stateDir, store, from = 0, maxHeapMiB = Infinity }) {
  const job = await counting.start({ keys, maxHeapMiB }, { threads: 2, stateDir, store, onError: 'fail' });
  let next = from;
  return {
    job,

    /** Makes and commits the next visits, in epochs of the job's own choosing. */
    async visit(visits, rangeVisits = RANGE_VISITS) {
      for (const end = next + visits; next < end; ) {
        const range = { from: next, to: Math.min(next + rangeVisits, end) };
        next = range.to;
        await job.inputs.ranges.send(range);
      }
      await job.flush();
    },

    /** A barrier can't cut a record in two, so one range is one epoch. */
    visitInOneCommit(visits) {
      return this.visit(visits, visits);
    },

    async stop() {
      await job.stop();
      const { recordsIn } = job.stats().operators.find(({ name }) => name === 'totals');
      // The statistics are restored with the state, so they count the visits of earlier runs too.
      assert.equal(recordsIn, next, 'not every visit was counted once');
    },
  };
}
