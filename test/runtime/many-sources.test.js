import { setImmediate as nextTurn } from 'node:timers/promises';
import { count, source, toArray, tumbling } from 'millrace';
import { expect, test } from 'vitest';
import { range, readAll, simulated, statsOf } from './fixtures/jobs.js';
import { randomFrom } from './random-plans/generator.js';

const MAX_DELAY = 5;
const endOf = (t) => (Math.floor(t / 10) + 1) * 10;

/** How partitions interleave is not promised, but lateness, and the order within each, are. */
function naive(partitions) {
  const counts = new Map();
  let late = 0;
  for (const records of partitions) {
    let largest = -Infinity;
    for (const { t } of records) {
      if (endOf(t) <= largest - MAX_DELAY) late++;
      else counts.set(endOf(t), (counts.get(endOf(t)) ?? 0) + 1);
      largest = Math.max(largest, t);
    }
  }
  return {
    late,
    rows: [...counts].sort(([a], [b]) => a - b).map(([end, n]) => ({ start: end - 10, end, n })),
  };
}

test.each(range(40))(
  'three sources, with mailboxes of one batch and crashes, lose nothing (seed %i)',
  async (seed) => {
    const random = randomFrom(seed);
    const partitions = range(5).map((p) =>
      range(random.below(20)).map((i) => ({ p, i, t: i * 4 - random.below(25) })),
    );
    const tight = { mailbox: { capacity: 1 } };
    const partitioned = source({
      partitions: [2, 3, 4],
      read: (p, { position = 0 }) =>
        partitions[p].slice(position).map((record) => ({ records: [record], position: record.i + 1 })),
    });
    const build = (flow) => {
      const pushed = flow.input({ capacity: 2, ...tight });
      const streams = [pushed, flow.from(partitions[1], tight), flow.from(partitioned, tight)];
      const timed = (stream) => stream.eventTime(({ t }) => t, { maxDelay: MAX_DELAY, ...tight });
      const [a, b, c] = seed % 2 ? streams.map(timed) : streams;
      const all = seed % 2 ? a.merge(b, c, tight) : timed(a.merge(b, c, tight));
      const keyed = all.keyBy(({ p }) => p, tight);
      return {
        pushed,
        orders: keyed.scan(Number, (_, { i }) => i, tight),
        sizes: keyed.aggregate({ all: toArray(({ i }) => i) }, tight),
        rows: all.window(tumbling(10), tight).aggregate({ n: count() }),
      };
    };
    const threads = 1 + (seed % 3);
    const job = simulated(build, { seed, threads });
    const sending = job.inputs.pushed.sendAll(partitions[0]).then(() => job.inputs.pushed.end());
    for (const _ of range(2)) {
      for (let turns = random.below(400); turns > 0; turns--) await nextTurn();
      await job.crash({ thread: 1 + random.below(threads) });
    }
    const [rows, orders] = await Promise.all([
      readAll(job.outputs.rows),
      readAll(job.outputs.orders),
      sending,
    ]);

    expect({ rows, late: statsOf(job, 'window').late }).toEqual(naive(partitions));
    for (const [p, { length }] of partitions.entries()) {
      expect(orders.filter(({ key }) => key === p).map(({ value }) => value)).toEqual(range(length));
      expect((await job.views.sizes.get(p))?.all.length ?? 0).toBe(length);
    }
  },
);
