import { aggregator, toArray } from 'millrace';
import { expect, test } from 'vitest';
import { failsOnce, simulated } from '../runtime/fixtures/jobs.js';

const shared = { seen: [] };
const append = (state, n) => {
  state.seen.push(n);
  return state;
};

test.each([0, 2])(
  'state changed in place changes nothing emitted or committed, on %i threads',
  async (threads) => {
    const build = (flow) => {
      const numbers = flow.input();
      const keyed = numbers.keyBy((n) => n % 2);
      const scanned = keyed.scan(() => shared, append).map(({ value }) => value.seen);
      const flaky = failsOnce((length) => length === 2);
      return {
        numbers,
        scanned: scanned.tap((seen) => flaky(seen.length)),
        table: keyed.aggregate({ own: aggregator({ init: () => shared, add: append }), all: toArray() }),
      };
    };
    const job = simulated(build, { threads });
    await job.inputs.numbers.send(1, { until: 'committed' });
    const before = await job.views.table.get(1);
    await job.inputs.numbers.sendAll([2, 3, 5]);

    expect(await job.drain('scanned')).toEqual([[1], [2], [1, 3], [1, 3, 5]]);
    expect(job.seen.restart).toHaveLength(1);
    expect(before).toEqual({ key: 1, own: { seen: [1] }, all: [1] });
    expect(await job.views.table.get(1)).toEqual({ key: 1, own: { seen: [1, 3, 5] }, all: [1, 3, 5] });
    expect(shared).toEqual({ seen: [] });
  },
);

test("state that can't be saved fails the job with the name of its operator", async () => {
  const job = simulated(
    (flow) => {
      flow
        .from([1])
        .keyBy(String)
        .scan(Object, () => ({ callback() {} }), { name: 'holder' });
    },
    { threads: 0 },
  );
  await expect(job.done).rejects.toMatchObject({ code: 'NOT_CLONEABLE', operator: 'holder' });
});
