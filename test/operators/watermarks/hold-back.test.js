import { describe, expect, test } from 'vitest';
import { range, readAll, simulated } from '../../runtime/fixtures/jobs.js';
import { own, shelves, topic } from './rig.js';

/** Both span the same time, so the sparse one would end when the dense one has had a tenth. */
const DENSE = range(2000);
const SPARSE = range(200).map((n) => n * 10 + 0.5);

/** The furthest that a sparse record came ahead of the dense ones. */
function lead(times) {
  let dense = 0;
  let most = 0;
  for (const time of times) {
    if (Number.isInteger(time)) dense = time;
    else most = Math.max(most, time - dense);
  }
  return most;
}

describe.each([0, 2])('on %i threads', (threads) => {
  const leadIn = async (build) => {
    const job = simulated((flow) => ({ times: build(flow) }), { threads, seed: threads + 1 });
    const times = await readAll(job.outputs.times);
    expect(times).toHaveLength(DENSE.length + SPARSE.length);
    return lead(times);
  };
  const merged = (options, settings) => (flow) => {
    const timed = (times) => flow.from(shelves([times], settings)).eventTime(own, options);
    return timed(DENSE).merge(timed(SPARSE));
  };

  test('bounded partitions keep level by default, within a source and across sources', async () => {
    expect(await leadIn((flow) => flow.from(shelves([DENSE, SPARSE])).eventTime(own))).toBeLessThan(1000);
    expect(await leadIn(merged())).toBeLessThan(1000);
    expect(await leadIn(merged({ maxDrift: Infinity }))).toBeGreaterThan(1500);
  });

  test('other sources are held only with maxDrift', async () => {
    expect(await leadIn(merged({}, { bounded: false }))).toBeGreaterThan(1500);
    expect(await leadIn(merged({ maxDrift: 100 }, { bounded: false }))).toBeLessThan(1000);
  });
});

describe('a partition that is ahead is let go', () => {
  /** `ahead` is an input, and `behind` a source that has just given the time 0 and may have more. */
  async function heldInput() {
    const broker = topic(1);
    const job = simulated((flow) => {
      const ahead = flow.input();
      const timed = (stream) => stream.eventTime(own, { maxDrift: 10 });
      return { ahead, times: timed(ahead).merge(timed(flow.from(broker.source))) };
    });
    broker.put(0, [0]);
    await job.inputs.ahead.send(1000);
    await job.drain('times');
    return { job, broker };
  }

  test('when the one behind has been quiet for a while', async () => {
    const { job } = await heldInput();
    await job.inputs.ahead.sendAll(range(3000).map((n) => 1000 + n));
    expect(await job.drain('times')).toHaveLength(3000);
  });

  test.each([
    ['a sender that waits for the commit', (job) => job.inputs.ahead.send(2000, { until: 'committed' })],
    ['a flush', (job) => job.inputs.ahead.send(2000).then(() => job.flush())],
    ['a stop', (job) => job.inputs.ahead.send(2000).then(() => job.stop())],
  ])('for %s', async (_, act) => {
    const job = simulated((flow) => {
      const ahead = flow.input();
      const stuck = shelves([[]], {
        *read() {
          for (;;) yield { records: [0], position: 0 };
        },
      });
      const timed = (stream) => stream.eventTime(own, { maxDrift: 10 });
      return {
        ahead,
        times: timed(ahead)
          .merge(timed(flow.from(stuck)))
          .filter((time) => time > 0),
      };
    });
    await job.inputs.ahead.send(1000, { until: 'committed' });
    await act(job);
    await job.stop();
    expect(await readAll(job.outputs.times)).toEqual([1000, 2000]);
  });

  test('when the one behind is an input that is empty', async () => {
    const job = simulated((flow) => {
      const [ahead, behind] = [flow.input({ capacity: 2 }), flow.input()];
      const timed = (stream) => stream.eventTime(own, { maxDrift: 0 });
      return { ahead, behind, times: timed(ahead).merge(timed(behind)) };
    });
    await job.inputs.behind.send(0);
    await job.inputs.ahead.sendAll(range(20));
    expect(await job.drain('times')).toHaveLength(21);
  });

  test('when the one behind waits for it to load', async () => {
    const job = simulated((flow) => {
      const rules = flow.from(shelves([SPARSE])).eventTime(own);
      rules.broadcast(0);
      return {
        times: flow
          .from(shelves([range(50)]))
          .eventTime(own)
          .merge(rules),
      };
    });
    expect(await readAll(job.outputs.times)).toHaveLength(250);
  });

  test('when each of two is ahead of the other by a different eventTime', async () => {
    const job = simulated((flow) => {
      const [a, b] = [flow.from(shelves([range(100)])), flow.from(shelves([range(100)]))];
      const pair = (early, late) => early.eventTime(own).merge(late.eventTime((time) => time + 1e6));
      return { times: pair(a, b).merge(pair(b, a)) };
    });
    expect(await readAll(job.outputs.times)).toHaveLength(400);
  });
});
