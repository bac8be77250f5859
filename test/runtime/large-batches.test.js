import { count, last, tumbling } from 'millrace';
import { expect, test } from 'vitest';
import { range, readAll, simulated, TUNING } from './fixtures/jobs.js';
import { mix } from './random-plans/callbacks.js';

const tight = { mailbox: { capacity: 1 } };

test.each(range(4))(
  'a diamond of flatMaps that leave in many batches keeps its order on %i threads',
  async (threads) => {
    const lengths = [9000, 0, 4096, 3];
    const build = (flow) => {
      const sizes = flow.from(lengths, tight);
      const wide = sizes.flatMap(range, tight);
      const narrow = sizes.flatMap((size) => range(size >> 1).map((n) => 2 * n), tight);
      const keyed = wide.merge(narrow, tight).keyBy((n) => n % 7, tight);
      return { out: keyed.scan(Number, mix, tight).map(({ value }) => value) };
    };
    const states = new Array(7).fill(0);
    const expected = lengths
      .flatMap((size) => range(size).flatMap((n) => (n < size >> 1 ? [n, 2 * n] : [n])))
      .map((n) => {
        states[n % 7] = mix(states[n % 7], n);
        return states[n % 7];
      });
    expect(await readAll(simulated(build, { threads, seed: threads }).outputs.out)).toEqual(expected);
  },
);

test.each(range(4))(
  'a fan-out, a keyBy and a self-join finish with every mailbox of one batch, on %i threads',
  async (threads) => {
    const build = (flow) => {
      const timed = flow.from(range(300), tight).eventTime((n) => n, tight);
      const keyed = timed.keyBy((n) => n % 3, tight);
      const gap = (left, right) => right - left;
      return {
        all: timed.map((n) => n, tight),
        near: keyed.join(keyed, gap, { within: 3, ...tight }),
        together: keyed.join(keyed, gap, { window: tumbling(30), ...tight }),
      };
    };
    const { outputs } = simulated(build, { threads, seed: threads });
    const lists = await Promise.all([outputs.all, outputs.near, outputs.together].map(readAll));
    expect(lists.map(({ length }) => length)).toEqual([300, 300 + 2 * 297, 300 * 10]);
  },
);

test.each([0, 3])(
  'windows of keys too many to be worth combining are right on %i threads',
  async (threads) => {
    const KEYS = 3000;
    const keyOf = (n) => (n * 7) % KEYS;
    const build = (flow) => ({
      rows: flow
        .from(range(8 * KEYS))
        .eventTime((n) => n)
        .keyBy(keyOf)
        .window(tumbling(2 * KEYS))
        .aggregate({ n: count(), last: last() }),
    });
    const job = simulated(build, { threads, [TUNING]: { maxBlockRecords: () => 2048, batchRecords: 500 } });
    job.on('commit', ({ epoch }) => epoch === 2 && job.crash({ operator: 'window' }));
    const expected = range(4).flatMap((window) => {
      const [start, end] = [window * 2 * KEYS, (window + 1) * 2 * KEYS];
      const lasts = range(KEYS).map((n) => start + KEYS + n);
      return lasts.map((n) => ({ key: keyOf(n), start, end, n: 2, last: n })).sort((a, b) => a.key - b.key);
    });
    expect(await readAll(job.outputs.rows)).toEqual(expected);
  },
);
