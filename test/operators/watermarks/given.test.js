import fc from 'fast-check';
import { toArray, tumbling } from 'millrace';
import { expect, test } from 'vitest';
import { define, failureOf, readAll, simulated } from '../../runtime/fixtures/jobs.js';
import { contents, cut, freshFolder, own, shelves, topic } from './rig.js';

/** Each partition alone decides which of its records are late. */
function naive(partitions, maxDelay) {
  const windows = new Map();
  const late = [];
  for (const records of partitions) {
    let watermark = -Infinity;
    for (const { time, mark } of records) {
      if (time !== undefined) {
        const start = time - (time % 10);
        if (start + 10 <= watermark) late.push(time);
        else windows.set(start, [...(windows.get(start) ?? []), time]);
      }
      watermark = Math.max(watermark, (time ?? -Infinity) - maxDelay, mark ?? -Infinity);
    }
  }
  const rising = (a, b) => a - b;
  const rows = [...windows.keys()].sort(rising).map((start) => windows.get(start).sort(rising));
  return { rows, late: late.sort(rising) };
}

const aTime = fc.integer({ min: 0, max: 40 });
const aRecord = fc.oneof(
  { weight: 4, arbitrary: fc.record({ time: aTime }) },
  fc.record({ mark: aTime }),
  fc.record({ time: aTime, mark: aTime }),
);
/** Times drift upwards, so that some records are late and some are not. */
const aPartition = fc
  .array(aRecord, { maxLength: 40, size: 'max' })
  .map((records) =>
    records.map((record, i) =>
      Object.fromEntries(Object.entries(record).map(([name, n]) => [name, n + 3 * i])),
    ),
  );

test('punctuations give the answer of a plain loop, on any threads and blocks, and through crashes', async () => {
  const setting = fc.record({
    partitions: fc.array(aPartition, { minLength: 1, maxLength: 3 }),
    maxDelay: fc.constantFrom(undefined, 0, 15),
    maxDrift: fc.constantFrom(undefined, 0, 20, Infinity),
    sequential: fc.boolean(),
    threads: fc.integer({ min: 0, max: 3 }),
    seed: fc.nat(),
    upset: fc.constantFrom('nothing', 'process', 'operator', 'rescale'),
    steps: fc.integer({ min: 1, max: 300 }),
  });
  const holds = async ({ partitions, maxDelay, maxDrift, sequential, threads, seed, upset, steps }) => {
    const job = simulated(
      (flow) => {
        const windowed = flow
          .from(shelves(partitions, { sequential }))
          .eventTime(({ time }) => time, { maxDelay, maxDrift, idleAfter: 1, watermark: ({ mark }) => mark })
          .map(({ time }) => time)
          .window(tumbling(10));
        return { rows: windowed.aggregate({ all: toArray() }), late: windowed.late() };
      },
      { threads, seed, stateDir: freshFolder(), store: seed % 4 === 0 ? 'disk' : 'heap' },
    );
    await Promise.race([job[Symbol.for('millrace.afterSteps')](steps), job.done]);
    if (upset === 'rescale') await job.rescale((threads + 1) % 4);
    else if (upset !== 'nothing') await job.crash(upset === 'process' ? upset : { operator: 'eventTime' });
    const [rows, late] = await Promise.all([readAll(job.outputs.rows), readAll(job.outputs.late)]);
    expect({ rows: rows.map(({ all }) => all), late: late.sort((a, b) => a - b) }).toEqual(
      naive(partitions, maxDelay ?? Infinity),
    );
    expect(job.seen.warning).toEqual([]);
  };
  await fc.assert(fc.asyncProperty(setting, holds), { seed: 4, numRuns: 40 });
});

test('a punctuation closes a window of an input, and is not passed on if it has no time', async () => {
  const job = simulated((flow) => {
    const events = flow.input();
    return { events, rows: cut(events.eventTime(({ at }) => at, { watermark: ({ upTo }) => upTo })) };
  });
  await job.inputs.events.sendAll([{ at: 95 }, { at: 3 }]);
  expect(await contents(job)).toEqual([]);
  await job.inputs.events.send({ upTo: new Date(10) });
  expect(await contents(job)).toEqual([[{ at: 3 }]]);
});

test.each([0, 2])(
  "a block's watermark holds from its end on, in its partition, on %i threads",
  async (threads) => {
    const broker = topic(2);
    const job = simulated(
      (flow) => ({ rows: cut(flow.from(broker.source).eventTime(own, { maxDelay: Infinity })) }),
      { threads },
    );
    broker.put(0, { records: [50, 1], watermark: 20 });
    broker.put(0, { records: [2], watermark: 5 });
    broker.put(1, [3]);
    expect(await contents(job)).toEqual([]);
    await job.crash({ operator: 'eventTime' });
    broker.put(1, { records: [], watermark: '1970-01-01T00:00:00.010' });
    expect(await contents(job)).toEqual([[1, 3]]);
    await job.stop();
    expect(job.seen.warning).toMatchObject([
      { message: expect.stringContaining('1 late record. Watermarks that stay 11ms further behind') },
    ]);
  },
);

test('a watermark that is no time is refused', async () => {
  const broker = topic(1);
  broker.put(0, { records: [], watermark: 'soon' });
  const job = simulated((flow) => ({ times: flow.from(broker.source) }));
  expect(await failureOf(job.done)).toMatchObject({ code: 'BAD_SOURCE', message: /watermark/ });

  const skipping = simulated(
    (flow) => ({ times: flow.from([1]).eventTime(own, { watermark: () => 'soon' }), dead: flow.deadLetters }),
    { onError: 'skip' },
  );
  expect(await skipping.drain('dead')).toMatchObject([{ error: { code: 'BAD_RECORD' } }]);
});

test.each([
  [{ idleAfter: 0 }, 'idleAfter must be a duration above 0'],
  [{ maxDelay: -1 }, 'maxDelay must be a duration'],
  [{ maxAhead: 'a day' }, 'maxAhead must be a duration'],
  [{ maxDrift: -5 }, 'maxDrift must be a duration'],
  [{ watermark: 'at' }, 'watermark must be a function'],
  [{ watermark: async () => 1 }, 'watermark must be a function that is not async'],
])('%o is refused when the plan is built', (options, message) => {
  const plan = () =>
    define((flow) => ({ times: flow.from([]).eventTime(own, { name: 'at', ...options }) })).plan();
  expect(plan).toThrow(`eventTime "at": ${message}`);
});
