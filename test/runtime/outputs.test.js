import { describe, expect, test } from 'vitest';
import { define, failsOnce, naturals, range, readAll, simulated, statsOf, TUNING } from './fixtures/jobs.js';

const small = { [TUNING]: { outputRecords: 20, maxBlockRecords: () => 4, maxEpochBlocks: () => 1024 } };

describe('an output', () => {
  const numbers = (flow) => ({ out: flow.from(range(100)) });

  test('gives the same records one by one, in batches and as a Node stream', async () => {
    expect(await readAll(simulated(numbers).outputs.out)).toEqual(range(100));
    expect((await readAll(simulated(numbers).outputs.out.batches())).flat()).toEqual(range(100));
    expect(await simulated(numbers).outputs.out.readable().toArray()).toEqual(range(100));
  });

  test('has one reader', () => {
    const { out } = simulated(numbers).outputs;
    out.batches();
    expect(() => out.batches()).toThrow(expect.objectContaining({ code: 'OUTPUT_IN_USE' }));
  });

  test('is cancelled by leaving the loop, and the job ends when nothing is left to feed', async () => {
    const job = simulated((flow) => {
      const all = flow.from(naturals);
      return { a: all, b: all.map((n) => -n) };
    }, small);
    for await (const _ of job.outputs.a) break;
    for await (const n of job.outputs.b) if (n === -500) break;
    await expect(job.done).resolves.toBeUndefined();
  });

  test('is cancelled by destroying its Node stream, even while that waits for a record', async () => {
    const job = simulated((flow) => {
      const numbers = flow.input();
      return { numbers, out: numbers.map((n) => n) };
    });
    let hasEnded = false;
    job.done.then(() => {
      hasEnded = true;
    });
    const stream = job.outputs.out.readable().resume();
    await job.advance(0);
    stream.destroy();
    await job.advance('1s');
    expect(hasEnded).toBe(true);
  });

  test('that nobody reads pauses the sources, and a warning names it', async () => {
    const job = simulated((flow) => ({ large: flow.from(naturals) }), { ...small, name: 'billing' });
    await job.advance('9s');
    const { records } = job.stats().sources[0];
    expect(job.seen.warning).toEqual([]);
    await job.advance('1h');
    expect(job.stats().sources[0].records).toBe(records);
    expect(job.seen.warning).toMatchObject([
      { code: 'STALLED', message: 'job "billing" has waited 10s because nothing reads the output "large"' },
    ]);
  });

  test.each([0, 3])(
    'with a slow reader keeps the source a bounded way ahead on %i threads',
    async (threads) => {
      const job = simulated((flow) => ({ out: flow.from(naturals).map((n) => n) }), { ...small, threads });
      let lead = 0;
      for await (const n of job.outputs.out) {
        await job.advance(1);
        lead = Math.max(lead, job.stats().sources[0].records - n);
        if (n === 1000) break;
      }
      expect(lead).toBeLessThan(250);
    },
  );

  test('takes all of a huge flatMap in order, by way of the disk, through a restart', async () => {
    const flaky = failsOnce((n) => n === 30_000);
    const build = (flow) => ({
      out: flow.from([50_000]).flatMap(function* (length) {
        for (let n = 0; n < length; n++) yield flaky(n);
      }),
    });
    const job = simulated(build, { [TUNING]: { spillRecords: 100 } });
    expect(await readAll(job.outputs.out)).toEqual(range(50_000));
    expect(job.stats().restarts).toBe(1);
  });

  test('pulls a huge flatMap only as fast as the next operator goes', async () => {
    let made = 0;
    let lead = 0;
    const job = simulated((flow) => {
      flow
        .from([300_000])
        .flatMap(function* (length) {
          while (made < length) yield made++;
        })
        .tap(
          (n) => {
            lead = Math.max(lead, made - n);
          },
          { mailbox: { capacity: 1 } },
        );
    });
    await job.done;
    expect(made).toBe(300_000);
    expect(lead).toBeLessThan(20_000);
  });
});

describe('delivery', () => {
  async function deliveredWith(delivery) {
    const flaky = failsOnce((n) => n === 5000);
    const build = (flow) => ({ out: flow.from([6000]).flatMap(range).map(flaky) });
    const job = simulated(build, { delivery, threads: 0, seed: 1 });
    return readAll(job.outputs.out);
  }

  test('exactly once holds records back until they are committed', async () => {
    expect(await deliveredWith('exactly-once')).toEqual(range(6000));
  });

  test('at least once releases them at once, so a restart repeats some', async () => {
    const records = await deliveredWith('at-least-once');
    expect(records.length).toBeGreaterThan(6000);
    expect(records.slice(-6000)).toEqual(range(6000));
  });
});

describe('a live output', () => {
  const live = (flow) => {
    const numbers = flow.input();
    return { numbers, out: numbers.live() };
  };
  async function send(job, records) {
    await job.inputs.numbers.sendAll(records);
    await job.advance(0);
  }

  test('gives each reader the records from when it joined until it left', async () => {
    const job = simulated(live);
    const controller = new AbortController();
    await send(job, [1]);
    const early = readAll(job.outputs.out.subscribe({ signal: controller.signal }));
    await send(job, [2]);
    const later = readAll(job.outputs.out.subscribe());
    await send(job, [3]);
    controller.abort();
    await send(job, [4]);
    await job.stop();
    expect([await early, await later]).toEqual([
      [2, 3],
      [3, 4],
    ]);
  });

  test.each([
    ['drop-oldest', [97, 98, 99]],
    ['drop-newest', [0, 1, 2]],
  ])('never slows the job for a reader that lags with %s, and counts its losses', async (overflow, kept) => {
    const job = simulated(live, small);
    const reader = job.outputs.out.subscribe({ capacity: 3, overflow });
    await send(job, range(100));
    await job.stop();
    expect(await readAll(reader)).toEqual(kept);
    expect(statsOf(job, 'live:out').dropped).toBe(97);
    expect(job.seen.warning).toMatchObject([{ code: 'DROPPED' }]);
  });

  test('fails only the reader that lags, if it asked for that', async () => {
    const job = simulated(live);
    const lagging = job.outputs.out.subscribe({ capacity: 3, overflow: 'fail' });
    const keepingUp = readAll(job.outputs.out.subscribe({ capacity: 3, overflow: 'fail' }));
    await send(job, range(100));
    await job.stop();
    await expect(readAll(lagging)).rejects.toMatchObject({ code: 'MAILBOX_FULL' });
    expect(await keepingUp).toEqual(range(100));
  });

  test.each(range(6))('loses nothing for a reader that keeps up with a burst (seed %i)', async (seed) => {
    const job = simulated((flow) => ({ out: flow.from(range(300)).live() }), {
      seed,
      delivery: 'at-least-once',
    });
    expect(await readAll(job.outputs.out.subscribe({ capacity: 2 }))).toEqual(range(300));
  });

  test('is collected whole', async () => {
    const all = define((flow) => ({ out: flow.from(range(5000)).live() }));
    expect(await all.collect(undefined, { threads: 0 })).toEqual({ out: range(5000) });
  });
});
