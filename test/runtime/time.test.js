import { count, toArray, tumbling } from 'millrace';
import { describe, expect, test } from 'vitest';
import { range, readAll, simulated } from './fixtures/jobs.js';

describe('without eventTime', () => {
  const perMinute = (flow) => {
    const clicks = flow.input();
    const minutes = clicks.window(tumbling('1m')).aggregate({ n: count() });
    return { clicks, minutes, hours: minutes.window(tumbling('1h')).aggregate({ minutes: count() }) };
  };

  test.each([0, 2])('the clock closes a window though no record follows, on %i threads', async (threads) => {
    const job = simulated(perMinute, { threads, now: '2026-01-01T12:00:30' });
    const start = Date.UTC(2026, 0, 1, 12);
    await job.inputs.clicks.sendAll(['a', 'b']);
    await job.advance(29_999);
    expect(await job.drain('minutes')).toEqual([]);
    await job.advance(1);
    expect(await job.drain('minutes')).toEqual([{ start, end: start + 60_000, n: 2 }]);
    await job.inputs.clicks.send('c');
    await job.advance('59m');
    expect(await job.drain('hours')).toEqual([{ start, end: start + 3_600_000, minutes: 2 }]);
  });

  test.each([{ thread: 1 }, { operator: 'window' }, 'process'])(
    'a window that is open at a crash of %o closes once after it',
    async (target) => {
      const job = simulated(perMinute);
      await job.inputs.clicks.send('a', { until: 'committed' });
      await job.crash(target);
      await job.advance('5m');
      await job.crash(target);
      await job.advance('5m');
      expect(await job.drain('minutes')).toEqual([{ start: 0, end: 60_000, n: 1 }]);
    },
  );

  test('a quiet input does not hold back the windows of one that it is merged with', async () => {
    const job = simulated((flow) => {
      const [busy, quiet] = [flow.input(), flow.input()];
      return { busy, quiet, rows: busy.merge(quiet).window(tumbling('1s')).aggregate({ n: count() }) };
    });
    await job.inputs.busy.send(1);
    await job.advance('1s');
    expect(await job.drain('rows')).toMatchObject([{ n: 1 }]);
  });
});

describe('with eventTime', () => {
  const timed = (times, options, maxDelay) =>
    simulated((flow) => {
      const records = flow.from(times).eventTime((t) => t, { maxDelay });
      const windows = records.window(tumbling(10));
      return { rows: windows.aggregate({ all: toArray() }), late: windows.late(), dead: flow.deadLetters };
    }, options);

  test('a record is late exactly when its window ends at or below its watermark', async () => {
    const job = timed([14, 9, 15, 8, 10], {}, 5);
    expect((await readAll(job.outputs.rows)).map(({ all }) => all)).toEqual([[9], [10, 14, 15]]);
    expect(await readAll(job.outputs.late)).toEqual([8]);
  });

  test('old records give the same windows whatever the clock says', async () => {
    const rowsAt = (now) => timed([1, 12, 3, 25], { now }).drain('rows');
    expect(await rowsAt('2030-01-01')).toEqual(await rowsAt(0));
  });

  test('a year-old stream that is replayed at full speed gives the windows that it gave live', async () => {
    const times = range(60).map((n) => n * 1000 + ((n * 37) % 11) * 300);
    const rowsOf = (stream) =>
      stream
        .eventTime((t) => t, { maxDelay: '3s', idleAfter: '2s', maxAhead: '1m' })
        .window(tumbling('10s'))
        .aggregate({ all: toArray() });
    const live = simulated((flow) => {
      const events = flow.input();
      return { events, rows: rowsOf(events) };
    });
    for (const time of times) {
      await live.inputs.events.send(time);
      await live.advance('1s');
    }
    await live.advance('1m');
    const replay = simulated((flow) => ({ rows: rowsOf(flow.from(times)) }), { now: '1971-01-01' });
    expect(await replay.drain('rows')).toEqual(await live.drain('rows'));
  });

  test('with idleAfter, the 12:00 window is emitted although all input stops at 12:00:30', async () => {
    const job = simulated(
      (flow) => {
        const clicks = flow.input();
        const timed = clicks.eventTime((t) => t, { idleAfter: '10s' });
        return { clicks, rows: timed.window(tumbling('1m')).aggregate({ n: count() }) };
      },
      { now: '2026-01-01T12:00:30' },
    );
    await job.inputs.clicks.sendAll(['2026-01-01T12:00:10', '2026-01-01T12:00:30']);
    await job.advance('40s');
    expect(await job.drain('rows')).toMatchObject([{ start: Date.UTC(2026, 0, 1, 12), n: 2 }]);
  });

  test.each([0, 2])('with maxAhead, a record of 2106 makes no other late, on %i threads', async (threads) => {
    const job = simulated(
      (flow) => {
        const times = ['2026-01-01T12:00:01', '2106-02-07', '2026-01-01T12:00:02', '2026-01-01T13:00'];
        const timed = flow.from(times).eventTime((t) => t, { maxAhead: '1h' });
        return { rows: timed.window(tumbling('1m')).aggregate({ n: count() }), dead: flow.deadLetters };
      },
      { threads, now: '2026-01-01T12:00', onError: 'skip' },
    );
    expect(await job.drain('rows')).toMatchObject([{ n: 2 }, { n: 1 }]);
    expect(await job.drain('dead')).toMatchObject([
      { record: '2106-02-07', position: { offset: 1 }, error: { code: 'BAD_RECORD' } },
    ]);
  });

  test('a time may be a Date or an ISO string, and anything else is a bad record with a position', async () => {
    const job = timed([new Date(1), '1970-01-01T00:00:00.002', undefined, 'yesterday'], { onError: 'skip' });
    expect(await job.drain('rows')).toMatchObject([{ all: { length: 2 } }]);
    expect(await job.drain('dead')).toMatchObject([
      { position: { offset: 2 }, error: { code: 'BAD_RECORD' } },
      { position: { offset: 3 }, record: 'yesterday' },
    ]);
  });

  test('a merged window waits for the slowest input, until that ends', async () => {
    const job = simulated((flow) => {
      const [fast, slow] = [flow.input(), flow.input()];
      const both = fast.eventTime((t) => t).merge(slow.eventTime((t) => t));
      return { fast, slow, rows: both.window(tumbling(10)).aggregate({ all: toArray() }) };
    });
    await job.inputs.fast.sendAll([1, 11, 21]);
    expect(await job.drain('rows')).toEqual([]);
    await job.inputs.slow.sendAll([2, 12]);
    expect(await job.drain('rows')).toMatchObject([{ all: [1, 2] }]);
    await job.inputs.slow.end();
    expect(await job.drain('rows')).toMatchObject([{ all: [11, 12] }]);
  });

  test.each([0, 3])('times in seconds give one warning on %i threads', async (threads) => {
    const job = timed(
      range(50).map((n) => 1_517_365_101 + n),
      { threads },
    );
    await job.done;
    expect(job.seen.warning).toMatchObject([{ message: expect.stringContaining('seconds') }]);
  });
});
