import { count, tumbling } from 'millrace';
import { describe, expect, test } from 'vitest';
import { range, simulated, statsOf } from '../../runtime/fixtures/jobs.js';
import { contents, cut, freshFolder, own, shelves, topic } from './rig.js';

const oneInput = (options) => (flow) => {
  const times = flow.input();
  return { times, rows: cut(times.eventTime(own, options), 1000) };
};

describe.each([0, 1, 3])('on %i threads', (threads) => {
  test('a window closes exactly when idleness has brought the watermark to its end', async () => {
    const job = simulated(oneInput({ idleAfter: 200, maxDelay: 50 }), { threads, now: '2030-01-01' });
    await job.inputs.times.sendAll([100, 300]);
    await job.advance(200 + 700 + 50 - 1);
    expect(await contents(job)).toEqual([]);
    await job.advance(1);
    expect(await contents(job)).toEqual([[100, 300]]);

    await job.inputs.times.sendAll([999, 1000]);
    await job.advance('1h');
    expect(await contents(job)).toEqual([[1000]]);
    expect(statsOf(job, 'window').late).toBe(1);
  });

  test('windows still close when one of two partitions goes quiet', async () => {
    const broker = topic(2);
    const job = simulated(
      (flow) => ({ rows: cut(flow.from(broker.source).eventTime(own, { idleAfter: 500 }), 1000) }),
      { threads },
    );
    broker.put(1, [0]);
    for (const time of range(14).map((n) => n * 100)) {
      broker.put(0, [time]);
      await job.advance(100);
    }
    expect(await contents(job)).toEqual([]);
    await job.advance(100);
    expect(await contents(job)).toMatchObject([{ length: 11 }]);
  });

  test.each(['partition', 'input'])('a %s that never had a record keeps up with the others', async (kind) => {
    const broker = topic(kind === 'input' ? 1 : 2);
    const job = simulated(
      (flow) => {
        const timed = (stream) => stream.eventTime(own, { idleAfter: '1m' });
        const busy = timed(flow.from(broker.source));
        if (kind !== 'input') return { rows: cut(busy, '1h') };
        const silent = flow.input();
        return { silent, rows: cut(busy.merge(timed(silent)), '1h') };
      },
      { threads, stateDir: freshFolder() },
    );
    const hour = (n) => Date.UTC(2020, 0, 1, n);
    broker.put(0, [hour(0), hour(1)]);
    await job.advance('59s');
    expect(await contents(job)).toEqual([]);
    await job.advance('1s');
    expect(await contents(job)).toEqual([[hour(0)]]);
    broker.put(0, [hour(2)]);
    await job.advance(0);
    expect(await contents(job)).toEqual([[hour(1)]]);

    await job.crash('process');
    broker.put(0, [hour(3)]);
    await job.advance('1m');
    expect(await contents(job)).toEqual([[hour(2)]]);
    await job.abort();
  });
});

test('a first record is on time, however old it is and however long it took to come', async () => {
  const job = simulated(oneInput({ idleAfter: 10 }), { now: '2030-01-01' });
  await job.advance('1d');
  await job.inputs.times.send(5);
  await job.advance('2s');
  expect(await contents(job)).toEqual([[5]]);
});

test('an input that never had a record goes on from where the others ended', async () => {
  const job = simulated((flow) => {
    const silent = flow.input();
    const history = flow.from([5, 15, 22]).eventTime(own);
    return { silent, rows: cut(history.merge(silent.eventTime(own, { idleAfter: 100 }))) };
  });
  await job.advance(100);
  expect(await contents(job)).toEqual([[5], [15]]);
  await job.advance(8);
  expect(await contents(job)).toEqual([[22]]);
});

test('a quiet job commits only when something is due', async () => {
  const job = simulated((flow) => {
    const times = flow.input();
    const hours = cut(times.eventTime(own, { idleAfter: 1 }), '1h');
    return { times, days: hours.window(tumbling('1d')).aggregate({ hours: count() }) };
  });
  await job.inputs.times.send(0);
  await job.advance('30d');
  expect(await job.drain('days')).toMatchObject([{ hours: 1 }]);
  expect(job.seen.commit.length).toBeLessThanOrEqual(4);
});

test('a partition is idle when all its records are filtered out before eventTime', async () => {
  const job = simulated((flow) => {
    const times = flow.input();
    const real = times.filter((time) => time !== 'ping');
    return { times, rows: cut(real.eventTime(own, { idleAfter: 100 }), 100) };
  });
  await job.inputs.times.send(0);
  for (const _ of range(4)) {
    await job.inputs.times.send('ping');
    await job.advance(50);
  }
  expect(await contents(job)).toEqual([[0]]);
});

test('idleness gives the unmatched rows of a join, and closes the window after it', async () => {
  const job = simulated((flow) => {
    const [left, right] = [flow.input(), flow.input()];
    const keyed = (stream) => stream.eventTime(own, { idleAfter: '1s' }).keyBy(own);
    const joined = keyed(left).join(keyed(right), (a, b) => [a, b], { within: '1m', type: 'left' });
    return { left, right, rows: cut(joined, '1h') };
  });
  await job.inputs.left.send(7);
  await job.advance('62m');
  expect(await contents(job)).toEqual([[[7, undefined]]]);
  expect(job.seen.commit.length).toBeLessThan(10);
});

describe('is not idleness:', () => {
  test.each(['input', 'function', 'source'])('an unread output that pauses a %s', async (kind) => {
    const broker = topic(1);
    const job = simulated((flow) => {
      const input = flow.input();
      async function* quiet() {
        yield 1;
        await new Promise(() => {});
      }
      const stream = kind === 'input' ? input : flow.from(kind === 'source' ? broker.source : quiet);
      const timed = stream.eventTime(own, { idleAfter: 100 });
      return { input, rows: cut(timed), flood: timed.flatMap(() => range(9000)) };
    });
    broker.put(0, [1]);
    await job.inputs.input.send(1);
    await job.advance('1h');
    expect(await contents(job)).toEqual([]);
    await job.drain('flood');
    await job.advance(108);
    expect(await contents(job)).toEqual([]);
    await job.advance(1);
    expect(await contents(job)).toEqual([[1]]);
  });

  test('the wait before a restart', async () => {
    const restart = { backoff: { min: '1h', max: '1h' } };
    const job = simulated(oneInput({ idleAfter: 100 }), { restart });
    await job.inputs.times.send(1, { until: 'committed' });
    await job.crash({ operator: 'window' });
    await job.inputs.times.send(2);
    await job.advance(1097);
    expect(await contents(job)).toEqual([]);
    await job.advance(1);
    expect(await contents(job)).toEqual([[1, 2]]);
  });

  test('the wait of a partition for its turn', async () => {
    const broker = topic(2, { sequential: true });
    const job = simulated((flow) => ({
      rows: cut(flow.from(broker.source).eventTime(own, { idleAfter: 1 })),
    }));
    broker.put(0, [1]);
    broker.put(1, [2]);
    await job.advance('1h');
    broker.put(0, 'end');
    await job.advance('1s');
    expect(await contents(job)).toEqual([[1, 2]]);
  });

  test('the wait for a value that loads first', async () => {
    let failures = 0;
    const failsAtFirst = (rule) => {
      if (failures++ === 0) throw new Error('not yet');
      return rule;
    };
    const job = simulated(
      (flow) => {
        flow
          .from(shelves([range(50)]))
          .map(failsAtFirst)
          .broadcast(0);
        const [early, tardy] = [flow.input(), flow.input()];
        const timed = (stream) => stream.eventTime(own, { idleAfter: 1 });
        return { early, tardy, rows: cut(timed(early).merge(timed(tardy))) };
      },
      { restart: { backoff: { min: '1h', max: '1h' } } },
    );
    await job.inputs.early.sendAll([1, 50]);
    await job.flush();
    await job.inputs.tardy.send(2);
    await job.advance(10);
    expect(await contents(job)).toEqual([[1, 2]]);
  });
});

test('what idleness has closed stays closed after a crash and a rescale', async () => {
  const job = simulated(oneInput({ idleAfter: 100 }), { stateDir: freshFolder(), store: 'disk' });
  await job.inputs.times.send(1);
  await job.advance('2s');
  expect(await contents(job)).toEqual([[1]]);
  await job.crash('process');
  await job.rescale(3);
  await job.inputs.times.sendAll([2, 1500]);
  await job.advance('2s');
  expect(await contents(job)).toEqual([[1500]]);
  await job.abort();
});
